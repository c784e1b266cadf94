#pragma once

#include <tilelab/internal/group.hpp>
#include <tilelab/internal/references.hpp>

namespace tilelab::internal {

/// The reference of a whole group: its operators' references one after another, from the tensors that it reads.
/// `depth` is for `Operation::error_bound`.
Reference reference_of(const std::shared_ptr<const Group>& group, int after_kernels, int64_t depth);

}  // namespace tilelab::internal
