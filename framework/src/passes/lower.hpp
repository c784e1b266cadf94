// The passes of `lower`, for callers that step in between them.
#pragma once

#include "schedule/cuts.hpp"

namespace tilelab::internal {

/// How much of the graph's and the ops' schedules counts. A forced one always counts whole.
enum class GivenSchedules : std::uint8_t { whole, only_fuse };

/// The passes up to a schedule for each kernel. Its program can be timed, but not verified.
ScheduledPlan schedule_graph(const Graph& graph, const Schedule& schedule, const Machine& machine,
                             const LowerOptions& options, GivenSchedules given = GivenSchedules::whole);

/// The passes after those.
Program finish_program(ScheduledPlan plan);

}  // namespace tilelab::internal
