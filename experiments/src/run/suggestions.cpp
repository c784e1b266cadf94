// Times a few changes to the schedule that the user gave.
#include "run/suggestions.hpp"

#include <fmt/format.h>

#include <tilelab/simulate.hpp>

#include "passes/lower.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab {

std::vector<std::string> Suggestion::flags() const {
  std::vector<std::string> words;
  if (!schedule.tile.empty()) words = {"--tile", fmt::format("{}", fmt::join(schedule.tile, ","))};
  if (schedule.cores) words.insert(words.end(), {"--cores", std::to_string(*schedule.cores)});
  if (schedule.buffers) words.insert(words.end(), {"--buffers", std::to_string(*schedule.buffers)});
  if (schedule.l1_depth) words.insert(words.end(), {"--l1-depth", std::to_string(*schedule.l1_depth)});
  return words;
}

namespace internal {
namespace {

/// A change must save this share of the cycles, and as much again for each further flag.
constexpr double least_saving = 0.02;

template <typename Run>
auto& slowest_kernel(Run& report) {
  return *std::ranges::max_element(report.kernels, {}, &KernelReport::cycles);
}

/// The changes to try, simplest first. Each borrows from the schedule that tilelab would choose by itself.
std::vector<Schedule> changes_to(const Experiment& experiment, const Report& report) {
  LowerOptions unforced = experiment.options;
  unforced.forced = {.fuse = unforced.forced.fuse};
  const ScheduledPlan plan = schedule_graph(without_schedules(experiment.graph.function.graph()),
                                            {.fuse = experiment.schedule.fuse}, experiment.machine, unforced);
  const Report usual = time_program(plan.plan.program);
  const KernelReport& own = slowest_kernel(report);
  const KernelReport& chosen = slowest_kernel(usual);
  std::vector<Schedule> changes;
  // The first two changes keep the given tile, so with very many tiles they would take as long to time as the run did.
  constexpr int64_t most_tiles = 1 << 22;
  if (own.tiles <= most_tiles && own.buffers == 1) changes.push_back({.buffers = 2});
  if (own.tiles <= most_tiles && own.cores != chosen.cores) changes.push_back({.cores = chosen.cores});
  changes.push_back({{chosen.tile.begin(), chosen.tile.end()}, chosen.cores, chosen.buffers});
  if (chosen.l1_depth > 0) changes.back().l1_depth = chosen.l1_depth;
  return changes;
}

}  // namespace

std::vector<Suggestion> suggestions_for(const Experiment& experiment, const Report& report) {
  constexpr std::size_t most_kernels = 64;
  const bool is_at_the_roofline = real(report.bound_cycles) >= (1 - least_saving) * real(report.cycles);
  if (is_at_the_roofline || report.kernels.size() > most_kernels || !experiment.fixes_a_schedule()) return {};
  std::vector<Suggestion> suggestions;
  for (const Schedule& change : changes_to(experiment, report)) {
    LowerOptions changed = experiment.options;
    changed.forced = change.over(changed.forced);
    try {
      const ScheduledPlan plan =
          schedule_graph(experiment.graph.function.graph(), experiment.schedule, experiment.machine, changed);
      const Report timed = time_program(plan.plan.program);
      const int64_t rival = change.tile.empty() || suggestions.empty() ? report.cycles : suggestions[0].cycles;
      if (real(timed.cycles) > (1 - least_saving) * real(rival) || (report.legal() && !timed.legal())) continue;
      suggestions.push_back({change, timed.cycles});
      std::ranges::stable_sort(suggestions, {}, &Suggestion::cycles);
    } catch (const Error&) {
      continue;  // the changed schedule doesn't fit
    }
  }
  return suggestions;
}

void complete_advice(CaseReport& report) {
  if (report.report.kernels.empty()) return;
  std::string more;
  for (const Suggestion& suggestion : report.suggestions) {
    more += fmt::format(" With {} the run takes {}, {:.0f}% fewer.", fmt::join(suggestion.flags(), " "),
                        counted(suggestion.cycles, "cycle"),
                        100 * (1 - share(real(suggestion.cycles), real(report.report.cycles))));
  }
  if (report.tuning) {
    more = fmt::format(" This is the fastest of {}, and the default takes {}.",
                       counted(report.tuning->candidates, "schedule"), counted(report.tuning->default_cycles, "cycle"));
  }
  report.report.advice += more;
  slowest_kernel(report.report).advice += more;
}

}  // namespace internal
}  // namespace tilelab
