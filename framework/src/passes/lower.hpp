// The passes of `lower`, for callers that step in between them.
#pragma once

#include "schedule/cuts.hpp"

namespace tilelab::internal {

/// The graph with only `fuse` left of its ops' schedules.
Graph without_schedules(Graph graph);

/// The passes up to a schedule for each kernel. Its program can be timed, but not verified.
ScheduledPlan schedule_graph(const Graph& graph, const Schedule& schedule, const Machine& machine,
                             const LowerOptions& options);

/// The passes after those.
Program finish_program(ScheduledPlan plan);

}  // namespace tilelab::internal
