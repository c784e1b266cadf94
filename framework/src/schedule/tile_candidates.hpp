// Tile shapes worth trying. Each cuts its axes into nearly equal parts, or is rounded to suit the hardware.
#pragma once

#include <functional>
#include <tilelab/dims.hpp>
#include <vector>

namespace tilelab::internal {

/// A tile of at most `elements`, about equally long on every axis. It suits ops that read across rows.
Shape tile_of_block(const Shape& space, int64_t elements);

/// The tile, halved on its first axis that is longer than 1.
Shape halved(const Shape& tile);

using TileVisitor = std::function<void(const Shape&)>;

/// Every tile of at most `elements` whose extents are powers of two or whole axes.
void for_each_power_of_two_tile(const Shape& space, int64_t elements, const TileVisitor& visit);

/// Tiles of at most `elements` that are one contiguous run: all short lengths on the axis they cut, and many long ones.
void for_each_row_tile(const Shape& space, int64_t elements, const TileVisitor& visit);

/// The row tiles that leave no shorter tile at the end, or whose extent on the axis that they cut is a power of two.
/// The largest comes first.
void for_each_even_row_tile(const Shape& space, int64_t elements, const TileVisitor& visit);

/// Tiles a little larger, smaller or differently shaped.
std::vector<Shape> neighbouring_tiles(const Shape& space, const Shape& tile);

}  // namespace tilelab::internal
