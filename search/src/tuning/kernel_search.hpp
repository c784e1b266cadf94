// Searches one kernel's tiles, cores and buffers, timing only those that a lower bound leaves in.
#pragma once

#include <tilelab/case_report.hpp>

#include "lowering/kernels.hpp"
#include "program/traffic.hpp"
#include "tuning/allowance.hpp"

namespace tilelab::internal {

/// The fastest schedule for a group that follows the kernels of `program`, which is left as it was.
/// `residency` is what the group finds in L2. The candidates are added to the counts of `tuning`.
Choice search_schedule(const std::shared_ptr<const Group>& group, const Program& program, L2Hits residency,
                       Tuning& tuning, Allowance allowance);

}  // namespace tilelab::internal
