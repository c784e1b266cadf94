// Chains the references of a kernel's ops.
#pragma once

#include "lowering/group.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// The reference of a whole group: its operators' references one after another, from the tensors that it reads.
/// `depth` is for `Operation::error_bound`.
Reference reference_of(const std::shared_ptr<const Group>& group, int after_kernels, int64_t depth);

}  // namespace tilelab::internal
