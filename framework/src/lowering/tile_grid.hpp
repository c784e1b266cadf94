// Numbers the tiles of a space, and deals them out to cores.
#pragma once

#include <span>
#include <tilelab/operation.hpp>

#include "program/loop_tree.hpp"

namespace tilelab::internal {

/// `tile` aligned to the last axes of `space` and clamped to it.
Shape fit_tile(std::span<const int64_t> tile, const Shape& space);

/// A tile of at most `elements` that is one contiguous run: whole last axes, and part of the axis before them.
Shape tile_of_rows(const Shape& space, int64_t elements);

/// The largest power of two that is less than `extent`, which is at least 2.
int64_t power_of_two_below(int64_t extent);

/// How a box that follows the tile as `map` says moves with the loops' indices.
OffsetMap offset_map_of(const IndexMap& map);

/// The tiles of a space. They are walked in row-major order, with the reduced axes innermost.
class TileGrid {
 public:
  TileGrid(const Shape& space, const Shape& tile, AxisSet reduced);

  const Shape& space() const { return space_; }
  const Shape& tile() const { return tile_; }
  AxisSet reduced() const { return reduced_; }
  /// The axes, outermost first.
  const Dims& order() const { return order_; }
  /// Tiles on each axis. An empty reduced axis has one, which is empty.
  const Dims& counts() const { return counts_; }
  int64_t result_tiles() const { return result_tiles_; }
  int64_t tiles_per_result() const { return tiles_per_result_; }
  int64_t tiles() const { return result_tiles_ * tiles_per_result_; }

  Box box(const Dims& index) const;
  /// The index of the tile at `position` in the walk.
  Dims index(int64_t position) const;
  /// A reduction that would leave half of `cores` idle is split, if `may_split`.
  Distribution distribute(int cores, bool may_split) const;
  int64_t most_tiles_of_a_core(const Distribution& distribution) const;

 private:
  Shape space_;
  Shape tile_;
  AxisSet reduced_;
  Dims order_;
  Dims counts_;
  int64_t result_tiles_ = 1;
  int64_t tiles_per_result_ = 1;
};

}  // namespace tilelab::internal
