// What becomes of a tile that fits the UB in no legal way.
#pragma once

#include "schedule/layouts.hpp"

namespace tilelab::internal {

/// Expanding such a tile could itself take long.
bool is_far_too_large(const Group& group, const Shape& tile);

/// A what-if: the tile takes the UB's reserved part too, and if that isn't enough, breaks the rules of layout.
/// Throws `Error`, with a tile that would fit, if it is too large even so.
LaidOut illegal_layout(const std::shared_ptr<const Group>& group, const Program& program, const Shape& tile);

}  // namespace tilelab::internal
