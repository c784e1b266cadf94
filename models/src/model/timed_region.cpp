// Lowers or tunes one region of a model, and times it.
#include "model/timed_region.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/node_work.hpp"
#include "report/log.hpp"
#include "run/run_program.hpp"
#include "support/arithmetic.hpp"
#include "tuning/tune_graph.hpp"

namespace tilelab::internal {
namespace {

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

}  // namespace

void time_region(const Case& source, const Overrides& overrides, bool tunes, Allowance allowance, TimedRegion& region) {
  region.source = &source;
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
    run = {.name = source.name(), .status = Status::error, .error = error.message(), .count = source.count()};
  }
}

}  // namespace tilelab::internal
