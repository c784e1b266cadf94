// The inner two loops of a strided copy, in one version for each kind of geometry.
#pragma once

#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

using PlaneCopier = void (*)(const CopyPlane&, std::byte* dst, const std::byte* src);

/// The fastest function that copies planes of this geometry. Every copier touches only the plane's elements, and moves
/// them through registers or `memmove`, so that overlapping and unaligned operands are safe.
PlaneCopier choose_plane_copier(const CopyPlane& plane, int element_size);

}  // namespace tilelab::internal
