// Chooses where to cut a graph into kernels, by the timer's prices.
#pragma once

#include <tilelab/lower.hpp>

#include "lowering/plan.hpp"
#include "schedule/search.hpp"

namespace tilelab::internal {

/// A plan whose kernels have their schedules, and are placed in its program.
struct ScheduledPlan {
  std::shared_ptr<const Graph> graph;
  Plan plan;
  struct Entry {
    /// Nothing if the plan's entry needs no kernel.
    std::optional<PricedChoice> priced{};
    /// How many kernels the program has once this entry has run.
    int end_kernel = 0;
  };
  std::vector<Entry> entries{};

  int64_t cycles() const;
};

/// Fuses all that fits the UB, and cuts again where that is faster. The result is never slower than it would be without
/// fusion. `schedules` has an entry for each node of the flat graph.
ScheduledPlan fuse_and_schedule(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules,
                                const Machine& machine, const LowerOptions& options);

/// The L2 with which a plan's first kernel starts.
L2 first_l2(const Plan& plan, const Program& program);

}  // namespace tilelab::internal
