// Cuts a model into regions, has each distinct one timed, and ranks them.
#include <unordered_map>

#include "graph/graph.hpp"
#include "model/model_files.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_program.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "tuning/tune_graph.hpp"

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

void add_layout_times(const Graph& graph, RegionReport& region) {
  static const std::set<std::string> moving = {"pad",       "fillpad", "transpose", "permute",
                                               "to_layout", "slice",   "concat",    "broadcast_to"};
  std::unordered_map<std::string, std::string> ops;
  for (const Node& node : graph.nodes) ops[node.name] = node.op ? node.op->name : "";
  const auto moves = [&](const std::string& name) { return moving.contains(ops[name]); };
  const auto computes = [&](const std::string& name) { return !moves(name) && ops[name] != "reshape"; };
  const Report& run = region.run.report;
  for (const KernelReport& kernel : run.kernels) {
    const double time_us = run.time_us * share(real(kernel.cycles), real(run.cycles));
    if (std::ranges::none_of(kernel.ops, computes)) {
      region.layout_us += time_us;
    } else if (std::ranges::any_of(kernel.ops, moves)) {
      region.mixed_layout_us += time_us;
    }
  }
}

/// If the region can't be lowered, its report's `run` has the error.
void time_region(TimedRegion& region, bool tunes, Allowance allowance) {
  const Experiment& experiment = region.experiment;
  const Function& function = experiment.graph.function;
  CaseReport& run = region.report.run;
  log_step(region.source->name, tunes ? "tuning" : "lowering");
  try {
    require_few_ops(function.graph().nodes.size() - function.graph().input_names.size());
    std::optional<Tuned> tuned;
    if (tunes) tuned = tune_graph(function, {}, experiment.machine, experiment.options, allowance);
    region.program = tuned ? tuned->program : experiment.lowered();
    run = run_program(region.program, {}, {.timing_only = true, .threads = 1});
    if (!tunes) allowance.reach(1);
    if (tuned) run.tuning = tuned->tuning;
    add_layout_times(function.graph(), region.report);
  } catch (const Error& error) {
    run = {.status = Status::error, .error = error.message()};
  }
  run.name = region.source->name;
  run.count = region.source->count;
}

/// One for each distinct region. They point into `merged`.
std::vector<TimedRegion> distinct_regions(const ModelGraph& model, const Overrides& overrides, MergedCases& merged) {
  std::vector<RegionReport> reports;
  for (const Region& region : cut_regions(model)) {
    const std::size_t place = merged.add(region_function(model, region), "region");
    if (place == reports.size()) reports.push_back({.ops = distinct_ops(model, region)});
    std::ranges::copy(region.nodes, std::back_inserter(reports[place].nodes));
  }
  const Machine machine = overrides.machine_for({});
  const LowerOptions options{.cache = overrides.cache.value_or(Cache::cold), .forced = overrides.schedule};
  std::vector<TimedRegion> regions;
  for (const CountedCase& source : merged.cases)
    regions.push_back({&source, {{source.function}, {}, machine, options}, std::move(reports[regions.size()])});
  return regions;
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
  double sum = 0;
  for (const RegionReport& region : regions) sum += region.total_us();
  return sum;
}

bool ModelReport::complete() const { return std::ranges::count(nodes, NodeStatus::left_out, &ModelNode::status) == 0; }

ModelReport time_model(ModelGraph model, const Overrides& overrides, const ModelOptions& options) {
  using namespace internal;
  FileGuard files = guard_inputs({}, overrides);
  files.will_read("the model", model.path);
  files.will_write("save", options.save);
  files.will_write("csv", options.csv);
  files.will_write("html", options.html);

  for (ModelNode& node : model.nodes) settle(node);
  MergedCases merged;
  std::vector<TimedRegion> regions = in_file(model.path, [&] { return distinct_regions(model, overrides, merged); });
  const Allowance allowance(options.search, options.threads);
  std::atomic<int64_t> left = std::ssize(regions);
  for_each_range(std::ssize(regions), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      time_region(regions[index], options.tune, allowance.parallel_part(left--, std::ssize(regions)));
  });

  ModelReport report{.name = model.name, .nodes = std::move(model.nodes), .notes = std::move(model.notes)};
  // A failure's time is unknown and may be the largest, so failures lead.
  std::ranges::stable_sort(regions, std::greater(), [](const TimedRegion& region) {
    return std::pair(!region.report.run.ran(), region.report.total_us());
  });
  for (const TimedRegion& region : regions)
    (region.report.run.ran() ? report.regions : report.failed_regions).push_back(region.report);
  for (const RegionReport& failed : report.failed_regions) leave_out(failed, report.nodes);
  if (regions.empty() && !(options.save.empty() && options.html.empty()))
    throw Error("", "no node is timed, so there is no region to write. Without that option, the report says why.",
                model.path.string());
  write_model_files(report, regions, options);
  return report;
}

}  // namespace tilelab
