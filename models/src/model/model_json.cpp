// A model's report as JSON.
#include <nlohmann/json.hpp>

#include "model/model_report.hpp"
#include "report/report_json.hpp"

namespace tilelab {
namespace internal {
namespace {

Json model_node_json(const ModelNode& node) {
  Json json = {{"name", node.name},
               {"op", node.op},
               {"dtype", node.dtype.empty() ? Json() : Json(node.dtype)},
               {"shape", node.shape ? Json(*node.shape) : Json()},
               {"status", to_string(node.status)}};
  if (!node.reason.empty()) json["reason"] = node.reason;
  if (!node.cause.empty()) json["cause"] = node.cause;
  return json;
}

Json region_json(const RegionReport& region) {
  Json json = case_json(region.run);
  json["ops"] = region.ops;
  if (!region.run.ran()) return json;
  json["total_us"] = region.total_us();
  json["layout_us"] = region.layout_us;
  json["mixed_layout_us"] = region.mixed_layout_us;
  return json;
}

}  // namespace
}  // namespace internal

std::string_view to_string(NodeStatus status) {
  constexpr std::array<std::string_view, 4> names = {"timed", "free", "constant", "left_out"};
  return names.at(static_cast<std::size_t>(status));
}

std::string to_json(const ModelReport& report) {
  using namespace internal;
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
  document["layout_us"] = summed_us(report, &RegionReport::layout_us);
  document["mixed_layout_us"] = summed_us(report, &RegionReport::mixed_layout_us);
  document["notes"] = report.notes;
  document["regions"] = listed(report.regions);
  document["failed_regions"] = listed(report.failed_regions);
  document["nodes"] = std::move(nodes);
  return pretty(std::move(document));
}

}  // namespace tilelab
