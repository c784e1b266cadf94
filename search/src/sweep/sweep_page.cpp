// The HTML page of a sweep: its points, packed for the heat map and the table.
#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/sweep.hpp>
#include <unordered_map>

#include "html/page.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The distinct values of `value_of`, and for each point a packed index into those values.
Json point_column(const SweepCase& swept, const std::function<Json(const SweepPoint&)>& value_of) {
  std::unordered_map<std::string, int64_t> known;
  Json::array_t values;
  std::vector<int64_t> places;
  for (const SweepPoint& point : swept.points) {
    Json value = value_of(point);
    const auto [entry, is_new] = known.try_emplace(compact(value), std::ssize(values));
    if (is_new) values.push_back(std::move(value));
    places.push_back(entry->second);
  }
  int width = 0;
  for (std::size_t room = 1; room < values.size(); room *= 64) ++width;
  std::string codes;
  for (const int64_t place : places) pack(codes, place, width);
  Json column = {{"width", width}, {"codes", std::move(codes)}};
  column["values"] = std::move(values);
  return column;
}

/// Reasons differ mostly in their numbers. `pattern` has a 0 for each run of digits, so many reasons share a pattern.
struct SplitReason {
  std::string pattern;
  std::string numbers;

  explicit SplitReason(std::string_view reason) {
    bool in_number = false;
    for (const char letter : reason) {
      const bool digit = letter >= '0' && letter <= '9';
      if (!digit || !in_number) pattern += digit ? '0' : letter;
      if (digit || in_number) numbers += digit ? letter : ' ';
      in_number = digit;
    }
  }
};

std::string point_outcome(const SweepPoint& point) {
  if (point.ok()) return "limited by " + std::string(to_string(point.limit));
  return point.status == Status::error ? "doesn't fit" : "fails";
}

SplitReason point_reason(const SweepPoint& point) {
  return SplitReason(point.ok() ? joined(point.violations, " ") : point.error);
}

Json symbol_columns(const SweepCase& swept) {
  std::set<std::string> names;
  for (const SweepPoint& point : swept.points) {
    for (const auto& symbol : point.symbols) names.insert(symbol.first);
  }
  Json::array_t columns;
  for (const std::string& name : names) {
    columns.push_back(point_column(swept, [&](const SweepPoint& point) {
      return point.symbols.contains(name) ? Json(point.symbols.at(name)) : Json();
    }));
    columns.back()["name"] = name;
  }
  return columns;
}

void add_point_columns(Json& json, const SweepCase& swept) {
  const auto add = [&](std::string_view key, const auto& value_of) { json[key] = point_column(swept, value_of); };
  add("tile", [](const SweepPoint& point) { return Json::array({point.tile, point.fixes_tile}); });
  add("cores", [](const SweepPoint& point) { return Json::array({point.cores, point.fixes_cores}); });
  add("buffers", [](const SweepPoint& point) { return Json::array({point.buffers, point.fixes_buffers}); });
  add("machine", [](const SweepPoint& point) { return point.machine; });
  add("bound", [](const SweepPoint& point) { return point.bound_cycles; });
  add("outcome", point_outcome);
  add("illegal", [](const SweepPoint& point) { return point.ok() && point.illegal(); });
  add("pattern", [](const SweepPoint& point) { return point_reason(point).pattern; });
  add("numbers", [](const SweepPoint& point) { return point_reason(point).numbers; });
  json["symbols"] = symbol_columns(swept);
  Json::array_t cycles(swept.points.size());
  for (std::size_t index = 0; index < cycles.size(); ++index) {
    if (swept.points[index].ok()) cycles[index] = swept.points[index].cycles;
  }
  json["cycles"] = std::move(cycles);
}

Json swept_case_page(const SweepReport& report, const SweepCase& swept) {
  Json json = {{"name", swept.name},
               {"error", swept.error},
               {"advice", swept.advice},
               {"warnings", swept.warnings},
               {"cache", to_string(swept.cache)},
               {"sweeps_machine", swept.sweeps_machine},
               {"best", swept.best ? Json(*swept.best) : Json()}};
  // How a command starts, up to its machine. `commandFor` in sweep_points.js adds the rest.
  json["command"] = point_column(
      swept, [&](const SweepPoint& point) { return command_for(report, swept, {.machine = point.machine}); });
  if (swept.default_point && swept.default_point->ok())
    json["default"] = {{"cycles", swept.default_point->cycles},
                       {"rank", swept.default_rank},
                       {"illegal", swept.default_point->illegal()}};
  add_point_columns(json, swept);
  return json;
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

void save_html(const std::filesystem::path& path, const SweepReport& report) {
  using internal::Json;
  Json::array_t cases;
  for (const SweepCase& swept : report.cases) cases.push_back(internal::swept_case_page(report, swept));
  Json data = {
      {"file", report.file.string()}, {"shard_index", report.shard.index}, {"shard_count", report.shard.count}};
  data["cases"] = std::move(cases);
  internal::save_page(path, "tilelab sweep",
                      {"sweep.html", "sweep_points.js", "sweep_map.js", "sweep_table.js", "sweep.js"}, std::move(data));
}

}  // namespace tilelab
