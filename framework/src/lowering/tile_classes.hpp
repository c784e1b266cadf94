// Finds the tiles that expand alike, so that one of each class is expanded.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// Cuts each axis of the grid wherever any stage of the group stops expanding alike.
std::array<std::vector<Segment>, max_rank> segments_of(const Group& group, const TileGrid& grid);

/// The segment that holds tile `index` of its axis.
const Segment* segment_at(const std::vector<Segment>& segments, int64_t index);

}  // namespace tilelab::internal
