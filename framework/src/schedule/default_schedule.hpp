// Completes a schedule without timing it.
#pragma once

#include "lowering/kernels.hpp"

namespace tilelab::internal {

/// A `rough` search tries a few tiles of each family, and not their neighbours.
enum class TileSearch : std::uint8_t { rough, fine };

/// Completes the group's schedule by estimate. It is legal unless a given tile fits no legal way.
/// Throws `Error` if what the schedule fixes doesn't fit at all.
Choice choose_schedule(const std::shared_ptr<const Group>& group, const Program& program, int most_cores,
                       TileSearch depth = TileSearch::fine);

}  // namespace tilelab::internal
