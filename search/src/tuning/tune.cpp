// Tunes a graph kernel by kernel.
#include <tilelab/simulate.hpp>

#include "passes/lower.hpp"
#include "report/gap_reason.hpp"
#include "tuning/tune_graph.hpp"

namespace tilelab {
namespace internal {
namespace {

/// Searches on from each kernel's default schedule, and writes the result into `graph` as an experiment file would.
void pin_fastest_schedules(const ScheduledPlan& usual, const Allowance& allowance, Graph& graph, Tuning& tuning) {
  Program program = usual.plan.program;
  program.kernels.clear();
  L2 l2 = first_l2(usual.plan, program);
  const auto count = std::ranges::count(usual.plan.entries, true, &Plan::Entry::needs_kernel);
  for (const auto& [group, needs_kernel, why_separate] : usual.plan.entries) {
    if (!needs_kernel) continue;
    Allowance own = allowance.part(count - std::ssize(tuning.schedules), count);
    Budget budget{[&](int64_t spent) {
      own.reach(0.99 * own.used(spent));
      return own.used(spent) < 1 ? own.effort_left(spent) : 0;
    }};
    const Choice choice = choose_schedule(group, {program, l2}, true, &budget).choice;
    own.reach(1);
    append_kernels(program, l2, choice);
    tuning.candidates += budget.candidates;
    tuning.timed += budget.timed;
    tuning.complete = tuning.complete && !budget.is_cut_short;

    const Schedule fastest = choice.schedule();
    const std::string& name = tuning.schedules.emplace_back(group->root().name, fastest).first;
    Node& op = graph.nodes[group->root().owner];
    Schedule& pinned = name == op.name ? op.schedule : op.part_schedules[name.substr(op.name.size() + 1)];
    pinned = fastest.over(pinned);
  }
}

}  // namespace

Tuned tune_graph(const Function& function, const Schedule& schedule, const Machine& machine,
                 const LowerOptions& options, const Allowance& allowance) {
  Graph graph = without_schedules(function.graph());
  const Schedule unfixed{.fuse = schedule.fuse};
  ScheduledPlan usual = schedule_graph(graph, unfixed, machine, options);
  Tuned tuned;
  pin_fastest_schedules(usual, allowance, graph, tuned.tuning);
  // The pinned graph is lowered anew, so that the result is exactly what its saved file gives.
  tuned.program = finish_program(schedule_graph(graph, unfixed, machine, options));
  Report report = time_program(tuned.program, 1);
  Report usual_report = time_program(usual.plan.program, 1);
  tuned.tuning.default_cycles = usual_report.cycles;
  if (usual_report.cycles < report.cycles) {
    tuned.program = finish_program(std::move(usual));
    tuned.tuning.schedules.clear();
    report = std::move(usual_report);
  }
  tuned.tuning.cycles = report.cycles;
  tuned.tuning.gap_reason = gap_reason(report);
  return tuned;
}

}  // namespace internal

Tuned tune(const Function& function, const Machine& machine, const LowerOptions& options) {
  return internal::tune_graph(function, {}, machine, options);
}

}  // namespace tilelab
