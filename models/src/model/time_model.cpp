// Cuts a model into regions, has each distinct one timed, and ranks them.
#include <unordered_map>

#include "graph/graph.hpp"
#include "model/model_files.hpp"
#include "model/savings.hpp"
#include "report/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_program.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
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
  std::unordered_map<std::string, Operator::Kind> kinds;
  for (const Node& node : graph.nodes) {
    if (node.op) kinds[node.name] = node.op->kind;
  }
  // A name that the graph lacks is a part of an op.
  const auto kind_of = [&](const std::string& name) {
    if (const auto found = kinds.find(name); found != kinds.end()) return found->second;
    return changes_cube_layout(name, "xw") ? Operator::Kind::movement : Operator::Kind::general;
  };
  const auto moves = [&](const std::string& name) { return kind_of(name) == Operator::Kind::movement; };
  const auto computes = [&](const std::string& name) {
    return !moves(name) && kind_of(name) != Operator::Kind::reshaping;
  };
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

/// A `TimedRegion` for each distinct region. The results point into `merged`.
std::vector<TimedRegion> distinct_regions(const ModelGraph& model, const Overrides& overrides, Step& step,
                                          MergedCases& merged) {
  const LowerOptions options{.cache = overrides.cache.value_or(Cache::cold), .forced = overrides.schedule};
  const Machine machine = overrides.machine_for({});
  std::vector<TimedRegion> regions;
  for (Visit& visit : step.visits) {
    std::set<std::string> weights;
    const Function function = region_function(model, visit, weights);
    visit.distinct = merged.add(function, "region");
    if (visit.distinct == regions.size()) {
      const ModelNode& head = model.nodes[visit.region.head];
      const RegionReport report{.ops = distinct_ops(model, visit.region), .module = head.module, .source = head.source};
      regions.push_back({nullptr, {{function}, {}, machine, options}, report, {}, std::move(weights)});
    }
    std::ranges::copy(visit.region.nodes, std::back_inserter(regions[visit.distinct].report.nodes));
  }
  for (std::size_t index = 0; index < regions.size(); ++index) regions[index].source = &merged.cases[index];
  return regions;
}

/// "blocks.*.mlp" for "blocks.5.mlp".
std::string without_numbers(const std::string& module) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(module, ".")) parts.emplace_back(parse_integer(part) ? "*" : part);
  return joined(parts, ".");
}

/// Adds what follows from the order of the regions: the memory along the step, and the time of each module.
void add_course(const Step& step, const std::vector<TimedRegion>& regions, ModelReport& report) {
  std::map<std::string, double> by_module;
  double now_us = 0;
  for (const Visit& visit : step.visits) {
    const TimedRegion& region = regions[visit.distinct];
    int64_t own_bytes = region.program.peak_bytes;
    for (const GlobalTensor& tensor : region.program.tensors) own_bytes -= tensor.is_input ? tensor.type.bytes() : 0;
    report.memory.push_back({now_us, visit.live_bytes + own_bytes, visit.region.head});
    const ModelNode& head = report.nodes[visit.region.head];
    by_module[head.module.empty() ? head.op : without_numbers(head.module)] += region.report.run.report.time_us;
    now_us += region.report.run.report.time_us;
  }
  for (const auto& [module, time_us] : by_module) report.by_module.push_back({module, time_us});
  std::ranges::stable_sort(report.by_module, std::greater(), &NamedTime::time_us);
  report.resident_bytes = step.resident_bytes;
}

void leave_out(const RegionReport& failed, std::vector<ModelNode>& nodes) {
  for (const std::size_t member : failed.nodes) {
    ModelNode& node = nodes[member];
    if (node.status != NodeStatus::timed) continue;
    node.status = NodeStatus::left_out;
    node.reason = "its region can't be lowered: " + failed.run.error;
  }
}

void guard_model_files(const ModelGraph& model, const Overrides& overrides, const ModelOptions& options) {
  FileGuard files = guard_inputs({}, overrides);
  files.will_read("the model", model.path);
  files.will_write("save", options.save);
  files.will_write("csv", options.csv);
  files.will_write("html", options.html);
}

ModelReport time_step(ModelGraph model, const Overrides& overrides, const ModelOptions& options,
                      std::span<const ModelReport> earlier) {
  for (ModelNode& node : model.nodes) settle(node);
  const Machine machine = overrides.machine_for({});
  Step step = in_file(model.path, [&] { return walk_step(model, machine); });
  MergedCases merged;
  std::vector<TimedRegion> regions =
      in_file(model.path, [&] { return distinct_regions(model, overrides, step, merged); });
  const Allowance allowance(options.search, options.threads);
  std::atomic<int64_t> left = std::ssize(regions);
  for_each_range(std::ssize(regions), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      time_region(regions[index], options.tune, allowance.parallel_part(left--, std::ssize(regions)));
  });

  ModelReport report{
      .name = model.name, .nodes = std::move(model.nodes), .notes = std::move(model.notes), .symbols = model.symbols};
  report.machine_bytes = static_cast<int64_t>(machine.get("memory_bytes").value);
  add_course(step, regions, report);
  // A failed region's time is unknown and may be the largest, so failed regions sort first.
  std::ranges::stable_sort(regions, std::greater(), [](const TimedRegion& region) {
    return std::pair(!region.report.run.ran(), region.report.total_us());
  });
  for (const TimedRegion& region : regions)
    (region.report.run.ran() ? report.regions : report.failed_regions).push_back(region.report);
  for (const RegionReport& failed : report.failed_regions) leave_out(failed, report.nodes);
  if (regions.empty() && !(options.save.empty() && options.html.empty()))
    throw Error("", "no node is timed, so there is no region to write. Without that option, the report says why.",
                model.path.string());
  report.savings = find_savings(regions, report.total_us(), options.threads);
  write_model_files(report, regions, options, earlier);
  return report;
}

}  // namespace
}  // namespace internal

double ModelReport::total_us() const {
  double sum = 0;
  for (const RegionReport& region : regions) sum += region.total_us();
  return sum;
}

bool ModelReport::complete() const { return std::ranges::count(nodes, NodeStatus::left_out, &ModelNode::status) == 0; }

double ModelReport::total_us(Unit unit) const {
  double sum = 0;
  for (const RegionReport& region : regions) {
    for (const KernelReport& kernel : region.run.report.kernels) {
      if (kernel.unit == unit)
        sum += region.total_us() * internal::real(kernel.cycles) / internal::real(region.run.report.cycles);
    }
  }
  return sum;
}

double ModelReport::default_us() const {
  double sum = 0;
  for (const RegionReport& region : regions) {
    const CaseReport& run = region.run;
    sum += region.total_us() *
           (run.tuning ? internal::share(internal::real(run.tuning->default_cycles), internal::real(run.report.cycles))
                       : 1);
  }
  return sum;
}

MemoryUse ModelReport::peak_memory() const {
  return memory.empty() ? MemoryUse() : std::ranges::max(memory, {}, &MemoryUse::bytes);
}

ModelReport time_model(ModelGraph model, const Overrides& overrides, const ModelOptions& options) {
  internal::guard_model_files(model, overrides, options);
  return internal::time_step(std::move(model), overrides, options, {});
}

std::vector<ModelReport> time_sizes(std::vector<ModelGraph> sizes, const Overrides& overrides,
                                    const ModelOptions& options) {
  if (!options.save.empty() || !options.csv.empty())
    throw Error(internal::option_name(options.save.empty() ? "csv" : "save"),
                "it writes the regions of one size. Give each symbol one value.");
  std::vector<ModelReport> reports;
  for (ModelGraph& model : sizes) {
    internal::guard_model_files(model, overrides, options);
    ModelOptions own = options;
    if (&model != &sizes.back()) own.html.clear();
    if (own.search.seconds) *own.search.seconds /= internal::real(std::ssize(sizes));
    reports.push_back(internal::time_step(std::move(model), overrides, own, reports));
  }
  return reports;
}

}  // namespace tilelab
