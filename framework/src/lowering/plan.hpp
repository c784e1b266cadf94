// Cuts a graph into the groups that become kernels.
#pragma once

#include <tilelab/lower.hpp>

#include "lowering/group.hpp"

namespace tilelab::internal {

/// How much of the graph's and the ops' schedules counts. A forced one always counts whole.
enum class GivenSchedules : std::uint8_t { whole, only_fuse };

/// Binds symbols, drops unused ops, turns views into aliases and fuses the rest into groups.
Plan plan_of(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options,
             GivenSchedules given = GivenSchedules::whole);

}  // namespace tilelab::internal
