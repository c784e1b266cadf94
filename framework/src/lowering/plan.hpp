// Cuts a graph into the groups that become kernels.
#pragma once

#include <tilelab/lower.hpp>

#include "lowering/fusion.hpp"

namespace tilelab::internal {

/// How much of the graph's and the ops' schedules counts. A forced one always counts whole.
enum class GivenSchedules : std::uint8_t { whole, only_fuse };

/// Gives global memory to what passes between the groups that `fuse` made of a flat graph. `Plan::traffic` stays empty.
Plan plan_of_cut(const Graph& graph, std::vector<Group> cut, const Reasons& apart, const Machine& machine,
                 const LowerOptions& options);

/// Binds symbols, drops unused ops, turns views into aliases and fuses the rest into groups.
Plan plan_of(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options,
             GivenSchedules given = GivenSchedules::whole);

}  // namespace tilelab::internal
