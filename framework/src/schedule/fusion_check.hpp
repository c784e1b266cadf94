// Whether a kernel that is more than a chain of ops fits the UB, and pays.
#pragma once

#include "lowering/group.hpp"

namespace tilelab::internal {

/// Why the group is better cut into several kernels, if it is. `longest_row` counts the elements that one of its ops
/// needs whole, or is 0.
std::optional<std::string> fusion_objection(const std::shared_ptr<const Group>& group, const Program& program,
                                            int64_t longest_row);

}  // namespace tilelab::internal
