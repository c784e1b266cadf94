// Chains the references of a kernel's ops.
#pragma once

#include "lowering/kernels.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// The reference of a whole group: its operators' references one after another, from the tensors that it reads.
/// `choice` is absent if the group has no kernel.
Reference reference_of(const std::shared_ptr<const Group>& group, const std::optional<Choice>& choice,
                       int after_kernels);

}  // namespace tilelab::internal
