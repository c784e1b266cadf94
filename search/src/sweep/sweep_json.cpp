// Writes a sweep's report as JSON.
#include <nlohmann/json.hpp>

#include "report/report_json.hpp"
#include "sweep/rerun_command.hpp"

namespace tilelab::internal {
namespace {

Json point_json(const SweepPoint& point) {
  Json::object_t symbols;
  for (const auto& [name, value] : point.symbols) symbols.push_back({name, value});
  Json::array_t fixed;
  if (point.fixes_tile) fixed.emplace_back("tile");
  if (point.fixes_cores) fixed.emplace_back("cores");
  if (point.fixes_buffers) fixed.emplace_back("buffers");
  Json json = {{"index", point.index},
               {"tile", point.tile.empty() && !point.ok() ? Json() : Json(point.tile)},
               {"cores", point.cores > 0 ? Json(point.cores) : Json()},
               {"buffers", point.buffers > 0 ? Json(point.buffers) : Json()},
               {"fixed", std::move(fixed)},
               {"machine", point.machine},
               {"symbols", std::move(symbols)},
               {"status", point_status_name(point.status)}};
  if (!point.ok()) {
    json["error"] = point.error;
    return json;
  }
  json["cycles"] = point.cycles;
  json["bound_cycles"] = point.bound_cycles;
  json["limit"] = to_string(point.limit);
  json["schedule_id"] = point.schedule_id;
  json["legal"] = point.legal();
  json["violations"] = point.violations;
  return json;
}

Json swept_case_head(const SweepCase& swept) {
  if (!swept.error.empty()) return {{"name", swept.name}, {"status", "error"}, {"error", swept.error}};
  const bool wrong = std::ranges::any_of(swept.points, &SweepPoint::wrong);
  return {{"name", swept.name},
          {"status", wrong ? "mismatch" : "ok"},
          {"cache", to_string(swept.cache)},
          {"sweeps_machine", swept.sweeps_machine},
          {"total_points", swept.total_points},
          {"best", swept.best ? point_json(swept.points[*swept.best]) : Json()},
          {"advice", swept.advice},
          {"warnings", swept.warnings},
          {"default", swept.default_point ? point_json(*swept.default_point) : Json()},
          {"default_rank", swept.default_rank > 0 ? Json(swept.default_rank) : Json()}};
}

/// Writes `head` with one more member, a list, whose items never have to be in memory together.
template <typename Items, typename WriteItem>
void write_with_list(const std::function<void(std::string_view)>& write, const Json& head, std::string_view key,
                     const Items& items, const WriteItem& write_item) {
  std::string opening = compact(head);
  opening.back() = ',';
  write(opening + json_string(key) + ":[");
  for (const auto& item : items) {
    write(&item == &items.front() ? "\n" : ",\n");
    write_item(item);
  }
  write("]}");
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

void write_json(const SweepReport& report, const std::function<void(std::string_view)>& write) {
  using namespace internal;
  Json head = document_header();
  head["sweep"] = {{"file", report.file.string()}, {"is_suite", report.is_suite},  {"flags", report.flags},
                   {"shard", report.shard.index},  {"shards", report.shard.count}, {"fingerprint", report.fingerprint}};
  write_with_list(write, head, "cases", report.cases, [&](const SweepCase& swept) {
    write_with_list(write, swept_case_head(swept), "points", swept.points,
                    [&](const SweepPoint& point) { write(compact(point_json(point))); });
  });
  write("\n");
}

std::string to_json(const SweepReport& report) {
  std::string text;
  write_json(report, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace tilelab
