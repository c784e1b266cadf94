// Times each distinct region of a model, ranks them, and writes the files.
#include <numeric>
#include <unordered_map>

#include "execution/parallel.hpp"
#include "html/run_page.hpp"
#include "model/model_report.hpp"
#include "model/node_work.hpp"
#include "model/region_case.hpp"
#include "run/log.hpp"
#include "run/output_paths.hpp"
#include "run/run_program.hpp"
#include "suite/selection.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/tune_graph.hpp"
#include "tuning/tuned_file.hpp"

namespace tilelab {
namespace internal {
namespace {

struct TimedRegion {
  RegionReport report;
  std::optional<Experiment> experiment{};
  Program program{};
};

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
    const std::size_t place = merged.add(region_case(model, region), last.name, "region");
    if (place == distinct.size()) distinct.push_back({{.ops = distinct_ops(model, region)}});
    std::ranges::copy(region.nodes, std::back_inserter(distinct[place].report.nodes));
  }
  return {{"cases", std::move(merged.cases)}};
}

void add_layout_times(const WrittenGraph& graph, RegionReport& region) {
  std::unordered_map<std::string, std::string> ops;
  for (const Statement& statement : graph.statements) ops[statement.out] = statement.op;
  const auto moves = [&](const std::string& name) { return moves_data(ops[name]); };
  const Report& run = region.run.report;
  for (const KernelReport& kernel : run.kernels) {
    const double time_us = run.time_us * share(real(kernel.cycles), real(run.cycles));
    if (std::ranges::all_of(kernel.ops,
                            [&](const std::string& name) { return moves(name) || ops[name] == "reshape"; })) {
      region.layout_us += time_us;
    } else if (std::ranges::any_of(kernel.ops, moves)) {
      region.mixed_layout_us += time_us;
    }
  }
}

void time_region(const Case& source, const Overrides& overrides, bool tunes, Allowance allowance, TimedRegion& region) {
  CaseReport& run = region.report.run;
  try {
    const Experiment& experiment = region.experiment.emplace(read_experiment(source, overrides));
    log_step(source.name(), tunes ? "tuning" : "lowering");
    std::optional<Tuned> tuned;
    if (tunes)
      tuned =
          tune_graph(experiment.graph.function, experiment.schedule, experiment.machine, experiment.options, allowance);
    region.program = tuned ? tuned->program : experiment.lowered();
    run = run_program(region.program, {}, {.timing_only = true, .threads = 1});
    if (!tunes) allowance.reach(1);
    run.count = source.count();
    if (tuned) run.tuning = tuned->tuning;
    add_layout_times(experiment.graph, region.report);
  } catch (const Error& error) {
    run = {.name = source.name(), .status = Status::error, .error = error.message()};
  }
}

void write_model_files(const ModelReport& report, const SuiteFile& suite, const std::vector<TimedRegion>& regions,
                       const std::vector<std::size_t>& ranking, const ModelOptions& options) {
  if (ranking.empty() && !(options.save.empty() && options.html.empty()))
    throw Error("", "no node is timed, so there is no region to write. Without that option, the report says why.",
                suite.path.string());
  RunPage page(options.html, ranking.size(), report.name, model_findings(report));
  Json::array_t cases;
  for (const std::size_t index : ranking) {
    const TimedRegion& region = regions[index];
    const CaseReport& run = region.report.run;
    page.add(region.program, run, region.report.ops);
    if (options.save.empty()) continue;
    cases.push_back(
        standalone_experiment(suite.cases[index], *region.experiment, run.tuning, options.save.parent_path()));
  }
  page.save(report.total_us());
  if (!options.save.empty()) write_file(options.save, pretty({{"name", report.name}, {"cases", std::move(cases)}}));
  if (!options.csv.empty()) save_regions_csv(options.csv, report);
}

}  // namespace
}  // namespace internal

double ModelReport::total_us() const {
  return std::accumulate(regions.begin(), regions.end(), 0.0,
                         [](double sum, const RegionReport& region) { return sum + region.total_us(); });
}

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
  const Allowance allowance(options.search);
  std::atomic<int64_t> left = std::ssize(regions);
  for_each_range(std::ssize(regions), options.threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index)
      time_region(suite.cases[index], overrides, options.tune, allowance.part(left--, std::ssize(regions)),
                  regions[index]);
  });

  ModelReport report{.name = model.name, .nodes = std::move(model.nodes), .notes = std::move(model.notes)};
  std::vector<std::size_t> ranking;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const CaseReport& run = regions[index].report.run;
    if (run.ran()) {
      ranking.push_back(index);
      continue;
    }
    for (const std::size_t member : regions[index].report.nodes) {
      ModelNode& node = report.nodes[member];
      if (node.status != NodeStatus::timed) continue;
      node.status = NodeStatus::left_out;
      node.reason = "its region can't be lowered: " + run.error;
    }
  }
  if (ranking.empty() && !regions.empty())
    throw Error("", "no region can be lowered: " + regions.front().report.run.error, model.path.string());
  std::ranges::stable_sort(ranking, std::greater(),
                           [&](std::size_t index) { return regions[index].report.total_us(); });
  for (const std::size_t index : ranking) report.regions.push_back(regions[index].report);
  write_model_files(report, suite, regions, ranking, options);
  return report;
}

}  // namespace tilelab
