// Cuts a model into regions, has each distinct one timed, and ranks them.
#include <numeric>

#include "model/model_files.hpp"
#include "model/node_work.hpp"
#include "model/region_case.hpp"
#include "model/timed_region.hpp"
#include "run/output_paths.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

std::string distinct_ops(const ModelGraph& model, const Region& region) {
  std::vector<std::string> ops;
  for (const std::size_t index : region.nodes) {
    const ModelNode& node = model.nodes[index];
    if (node.status == NodeStatus::timed && std::ranges::count(ops, node.op) == 0) ops.push_back(node.op);
  }
  return joined(ops);
}

/// A suite with a case for each distinct region, which is named after its last timed node.
Json merge_regions(const ModelGraph& model, std::vector<TimedRegion>& distinct) {
  MergedCases merged;
  for (const Region& region : cut_regions(model)) {
    const auto is_timed = [&](std::size_t node) { return model.nodes[node].status == NodeStatus::timed; };
    const ModelNode& last = model.nodes[*std::find_if(region.nodes.rbegin(), region.nodes.rend(), is_timed)];
    const std::size_t place = merged.add(region_case(model, region), without_repeated_scopes(last.name), "region");
    if (place == distinct.size()) distinct.push_back({{.ops = distinct_ops(model, region)}});
    std::ranges::copy(region.nodes, std::back_inserter(distinct[place].report.nodes));
  }
  return {{"cases", std::move(merged.cases)}};
}

void leave_out(const RegionReport& failed, std::vector<ModelNode>& nodes) {
  for (const std::size_t member : failed.nodes) {
    ModelNode& node = nodes[member];
    if (node.status != NodeStatus::timed) continue;
    node.status = NodeStatus::left_out;
    node.reason = "its region can't be lowered: " + failed.run.error;
  }
}

}  // namespace
}  // namespace internal

double ModelReport::total_us() const {
  return std::accumulate(regions.begin(), regions.end(), 0.0,
                         [](double sum, const RegionReport& region) { return sum + region.total_us(); });
}

bool ModelReport::complete() const { return std::ranges::count(nodes, NodeStatus::left_out, &ModelNode::status) == 0; }

ModelReport time_model(ModelGraph model, const Overrides& overrides, const ModelOptions& options) {
  using namespace internal;
  FileGuard files = guard_inputs({}, overrides);
  files.will_read("the model", model.path);
  files.will_write("save", options.save);
  files.will_write("csv", options.csv);
  files.will_write("html", options.html);

  for (ModelNode& node : model.nodes) settle(node, model.operators);
  std::vector<TimedRegion> regions;
  Json document = merge_regions(model, regions);
  if (regions.empty()) document = Json::object();  // a suite can't be empty
  const SuiteFile suite(model.path, std::move(document), model.operators);
  const Allowance allowance(options.search, options.threads);
  std::atomic<int64_t> left = std::ssize(regions);
  for_each_range(std::ssize(regions), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      time_region(suite.cases[index], overrides, options.tune, allowance.parallel_part(left--, std::ssize(regions)),
                  regions[index]);
  });

  ModelReport report{.name = model.name, .nodes = std::move(model.nodes), .notes = std::move(model.notes)};
  std::vector<const TimedRegion*> ranking;
  for (const TimedRegion& region : regions) ranking.push_back(&region);
  // A failure's time is unknown and may be the largest, so failures lead.
  std::ranges::stable_sort(ranking, std::greater(), [](const TimedRegion* region) {
    return std::pair(!region->report.run.ran(), region->report.total_us());
  });
  for (const TimedRegion* region : ranking)
    (region->report.run.ran() ? report.regions : report.failed_regions).push_back(region->report);
  for (const RegionReport& failed : report.failed_regions) leave_out(failed, report.nodes);
  if (ranking.empty() && !(options.save.empty() && options.html.empty()))
    throw Error("", "no node is timed, so there is no region to write. Without that option, the report says why.",
                model.path.string());
  write_model_files(report, ranking, options);
  return report;
}

}  // namespace tilelab
