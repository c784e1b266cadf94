// The passes of `lower`, for callers that step in between them.
#pragma once

#include "schedule/cuts.hpp"

namespace tilelab::internal {

/// A copy of the graph whose ops keep only `fuse` of their schedules.
Graph without_schedules(Graph graph);

/// Runs the passes that give each kernel a schedule. The resulting program can be timed, but not verified.
ScheduledPlan schedule_graph(const Graph& graph, const Schedule& schedule, const Machine& machine,
                             const LowerOptions& options);

/// Runs the passes after `schedule_graph`.
Program finish_program(ScheduledPlan plan);

}  // namespace tilelab::internal
