// Writes a sweep's report as JSON, and reads it back for merging.
#include "sweep/sweep_json.hpp"

#include <nlohmann/json.hpp>

#include "machine/machine_model.hpp"
#include "report/report_json.hpp"
#include "support/json_reader.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"
#include "sweep/grid.hpp"
#include "sweep/ranking.hpp"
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
  if (point.rules_checked) {
    json["legal"] = point.legal();
    json["violations"] = point.violations;
  }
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

template <typename Enum, typename Name>
Enum read_enumerator(const Field& field, Enum last, const Name& name_of) {
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (names.emplace_back(name_of(static_cast<Enum>(value))) == field.string()) return static_cast<Enum>(value);
  }
  field.fail(unknown("value", field.string(), names));
}

SweepPoint read_point(const Field& field) {
  SweepPoint point{.index = field["index"].integer(-1, max_sweep_points),
                   .status = read_enumerator(field["status"], Status::error, point_status_name),
                   .machine = field["machine"].string()};
  if (const auto tile = field.find("tile")) point.tile = tile->integers();
  if (const auto cores = field.find("cores")) point.cores = cores->small_integer(1, max_cores);
  if (const auto buffers = field.find("buffers")) point.buffers = buffers->small_integer(1, max_buffers);
  for (const Field& key : field["fixed"].items()) {
    point.fixes_tile |= key.string() == "tile";
    point.fixes_cores |= key.string() == "cores";
    point.fixes_buffers |= key.string() == "buffers";
  }
  for (const auto& [name, value] : field["symbols"].members()) point.symbols[name] = value.integer();
  if (!point.ok()) {
    point.error = field["error"].string();
    return point;
  }
  point.cycles = field["cycles"].integer(0, INT64_MAX);
  point.bound_cycles = field["bound_cycles"].integer(0, INT64_MAX);
  point.limit = read_enumerator(field["limit"], Limit::MTE3, [](Limit limit) { return to_string(limit); });
  point.schedule_id = static_cast<std::uint32_t>(field["schedule_id"].integer(0, UINT32_MAX));
  if (const auto violations = field.find("violations")) {
    point.rules_checked = true;
    for (const Field& violation : violations->items()) point.violations.push_back(violation.string());
  }
  return point;
}

SweepCase read_swept_case(const Field& field) {
  SweepCase swept{.name = field["name"].string()};
  if (const auto error = field.find("error")) {
    swept.error = error->string();
    return swept;
  }
  swept.cache = field["cache"].parsed(parse_cache);
  swept.sweeps_machine = field["sweeps_machine"].boolean();
  swept.total_points = field["total_points"].integer(1, max_sweep_points);
  for (const Field& point : field["points"].items()) swept.points.push_back(read_point(point));
  swept.best = best_point(swept.points);
  swept.advice = field["advice"].string();
  if (const auto warnings = field.find("warnings")) {
    for (const Field& warning : warnings->items()) swept.warnings.push_back(warning.string());
  }
  if (const auto chosen = field.find("default")) swept.default_point = read_point(*chosen);
  return swept;
}

}  // namespace

SweepReport load_sweep_report(const std::filesystem::path& path) {
  return in_file(path, [&] {
    const Json document = load_json(path, max_report_bytes);
    if (find_member(document, "sweep") == nullptr || find_member(document, "tool_version") == nullptr)
      throw Error("", "this is no sweep's report. Give what `tilelab sweep` printed with " +
                          internal::option_name("shard") + " and " + internal::option_name("json") + ".");
    const Field root(document);
    root.require_version(report_version);
    const Field about = root["sweep"];
    const int shards = about["shards"].small_integer(1, INT32_MAX);
    SweepReport report{.file = about["file"].string(),
                       .is_suite = about["is_suite"].boolean(),
                       .shard = {about["shard"].small_integer(1, shards), shards},
                       .fingerprint = about["fingerprint"].string()};
    for (const Field& flag : about["flags"].items()) report.flags.push_back(flag.string());
    for (const Field& swept : root["cases"].items()) report.cases.push_back(read_swept_case(swept));
    return report;
  });
}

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
