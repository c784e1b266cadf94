// Cuts each axis of a kernel's grid wherever its tiles stop expanding alike.
#pragma once

#include "lowering/group.hpp"
#include "lowering/tile_grid.hpp"

namespace tilelab::internal {

/// Tiles in a row on one axis. Those that lie `period` apart are one class.
struct Segment {
  int64_t first = 0;
  int64_t count = 0;
  /// From 1, if all tiles are alike, to `count`, if each tile is a class of its own.
  int64_t period = 1;
  /// The number of classes before this segment on the axis.
  int64_t first_class = 0;

  int64_t end_class() const { return first_class + period; }
};

/// By axis.
using Segments = std::array<std::vector<Segment>, max_rank>;

/// The segments that hold for the tiles inside `part` of the grid's space.
Segments segments_of(const Group& group, const TileGrid& grid, const Box& part);

}  // namespace tilelab::internal
