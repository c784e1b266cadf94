// The steps of `lower` that follow the plan, with the choice of schedules left to the caller.
#pragma once

#include "lowering/kernels.hpp"

namespace tilelab::internal {

/// Appends the kernels that `choose` decides on, group by group, and the references.
Program lower_plan(const Plan& plan,
                   const std::function<Choice(const std::shared_ptr<const Group>&, Program&)>& choose);

}  // namespace tilelab::internal
