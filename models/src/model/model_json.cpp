// A model's report as JSON.
#include <nlohmann/json.hpp>

#include "model/model_report.hpp"
#include "report/report_json.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

Json model_node_json(const ModelNode& node) {
  Json json = {{"name", node.name},
               {"op", node.op},
               {"dtype", node.dtype.empty() ? Json() : Json(node.dtype)},
               {"shape", node.shape ? Json(*node.shape) : Json()},
               {"status", to_string(node.status)}};
  if (!node.module.empty() || !node.source.empty()) json.update(Json{{"module", node.module}, {"source", node.source}});
  if (!node.reason.empty()) json["reason"] = node.reason;
  if (!node.cause.empty()) json["cause"] = node.cause;
  return json;
}

Json region_json(const RegionReport& region) {
  Json json = case_json(region.run);
  json.update(Json{{"ops", region.ops}, {"module", region.module}, {"source", region.source}});
  if (!region.run.ran()) return json;
  json["total_us"] = region.total_us();
  json["layout_us"] = region.layout_us;
  json["mixed_layout_us"] = region.mixed_layout_us;
  return json;
}

Json times_by_unit(const ModelReport& report) {
  Json json;
  for (const Unit unit : all_units) json[std::string(to_string(unit))] = report.total_us(unit);
  return json;
}

Json named_times(std::span<const NamedTime> times, const char* name_key, const char* time_key) {
  Json::array_t list;
  for (const NamedTime& each : times) list.push_back({{name_key, each.name}, {time_key, each.time_us}});
  return list;
}

Json model_json(const ModelReport& report) {
  Json::array_t nodes;
  for (const ModelNode& node : report.nodes) nodes.push_back(model_node_json(node));
  const auto listed = [&](const std::vector<RegionReport>& regions) {
    Json::array_t list;
    for (const RegionReport& region : regions) {
      list.push_back(region_json(region));
      for (const std::size_t node : region.nodes) nodes.at(node)["region"] = region.run.name;
    }
    return list;
  };
  Json document = document_header();
  document["name"] = report.name;
  document["total_us"] = report.total_us();
  document["complete"] = report.complete();
  document["symbols"] = report.symbols;
  document["default_us"] = report.default_us();
  document["by_unit"] = times_by_unit(report);
  document["by_module"] = named_times(report.by_module, "module", "time_us");
  document["savings"] = named_times(report.savings, "change", "saving_us");
  document["peak_memory_bytes"] = report.peak_memory().bytes;
  document["peak_memory_node"] = report.memory.empty() ? Json() : Json(report.nodes[report.peak_memory().node].name);
  document["resident_bytes"] = report.resident_bytes;
  document["fits"] = report.fits();
  document["layout_us"] = summed_us(report, &RegionReport::layout_us);
  document["mixed_layout_us"] = summed_us(report, &RegionReport::mixed_layout_us);
  document["notes"] = report.notes;
  document["regions"] = listed(report.regions);
  document["failed_regions"] = listed(report.failed_regions);
  document["nodes"] = std::move(nodes);
  return document;
}

}  // namespace

Json step_json(const ModelReport& report, std::span<const ModelReport> earlier) {
  constexpr std::size_t most_modules = 12;
  constexpr std::size_t most_points = 400;
  Json::array_t memory;
  const std::size_t stride = report.memory.size() / most_points + 1;
  for (std::size_t first = 0; first < report.memory.size(); first += stride) {
    const auto uses = std::span(report.memory).subspan(first, std::min(stride, report.memory.size() - first));
    const MemoryUse most = std::ranges::max(uses, {}, &MemoryUse::bytes);
    memory.push_back(Json::array({uses[0].start_us, most.bytes, shortened(report.nodes[most.node].name)}));
  }
  Json::array_t sizes;
  const auto add_size = [&](const ModelReport& size) {
    sizes.push_back({{"label", symbols_text(size.symbols)},
                     {"by_unit", times_by_unit(size)},
                     {"peak_memory_bytes", size.peak_memory().bytes},
                     {"complete", size.complete()}});
  };
  std::ranges::for_each(earlier, add_size);
  add_size(report);
  const auto modules = std::span(report.by_module).first(std::min(most_modules, report.by_module.size()));
  return {{"by_module", named_times(modules, "module", "time_us")},
          {"memory", std::move(memory)},
          {"sizes", std::move(sizes)}};
}
}  // namespace internal

std::string_view to_string(NodeStatus status) {
  constexpr std::array<std::string_view, 4> names = {"timed", "free", "constant", "left_out"};
  return names.at(static_cast<std::size_t>(status));
}

std::string to_json(const ModelReport& report) { return internal::pretty(internal::model_json(report)); }

std::string to_json(const std::vector<ModelReport>& sizes) {
  internal::Json document = internal::document_header();
  for (const ModelReport& report : sizes) document["runs"].push_back(internal::model_json(report));
  return internal::pretty(std::move(document));
}

}  // namespace tilelab
