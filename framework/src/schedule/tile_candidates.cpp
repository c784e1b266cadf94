// Tile shapes worth trying. Each cuts its axes into nearly equal parts, or is rounded to suit the hardware.
#include "schedule/tile_candidates.hpp"

#include <bit>

#include "lowering/tiling.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// The extent that cuts `size` into `parts` nearly equal tiles.
int64_t extent_for(int64_t size, int64_t parts) {
  return std::max<int64_t>(1, ceil_div(size, std::max<int64_t>(1, parts)));
}

int first_long_axis(const Shape& tile) {
  return static_cast<int>(std::ranges::find_if(tile, [](int64_t extent) { return extent > 1; }) - tile.begin());
}

}  // namespace

Shape tile_of_block(const Shape& space, int64_t elements) {
  Shape tile = fit_tile(space, space);
  while (volume(tile) > elements) {
    const auto longest = static_cast<int>(std::ranges::max_element(tile) - tile.begin());
    tile[longest] = power_of_two_below(tile[longest]);
  }
  return tile;
}

Shape halved(const Shape& tile) {
  const int axis = first_long_axis(tile);
  return tile.with(axis, ceil_div(tile[axis], 2));
}

void for_each_power_of_two_tile(const Shape& space, int64_t elements, const TileVisitor& visit) {
  Shape tile = Shape::filled(space.rank(), 1);
  for (int axis = 0; axis >= 0;) {
    visit(tile);
    // As an odometer, in which an axis also rolls over when the tile grows too large.
    for (axis = space.rank() - 1; axis >= 0; --axis) {
      const bool was_whole = tile[axis] >= space[axis];
      tile[axis] = std::min(2 * tile[axis], space[axis]);
      if (!was_whole && volume(tile) <= elements) break;
      tile[axis] = 1;
    }
  }
}

void for_each_row_tile(const Shape& space, int64_t elements, const TileVisitor& visit) {
  Shape tile = Shape::filled(space.rank(), 1);
  for (int axis = space.rank() - 1; axis >= 0 && elements > 0; --axis) {
    for (int64_t extent = std::min(space[axis], elements); extent >= 1; extent -= std::max<int64_t>(1, extent / 24)) {
      visit(tile.with(axis, extent));
      visit(tile.with(axis, extent_for(space[axis], ceil_div(space[axis], extent))));
    }
    tile[axis] = std::max<int64_t>(1, space[axis]);
    elements /= tile[axis];
  }
}

void for_each_even_row_tile(const Shape& space, int64_t elements, const TileVisitor& visit) {
  // Smaller tiles spend their time on starting micro-ops.
  Shape tile = tile_of_rows(fit_tile(space, space), std::max<int64_t>(1, elements));
  for (const int64_t fewest = volume(tile) / 64; volume(tile) > fewest;) {
    visit(tile);
    if (volume(tile) == 1) return;
    const int axis = first_long_axis(tile);
    const int64_t power = power_of_two_below(tile[axis]);
    const int64_t most_parts = std::min<int64_t>(space[axis] / power, 256);
    int64_t parts = space[axis] / tile[axis] + 1;
    while (parts <= most_parts && space[axis] % parts != 0) ++parts;
    tile[axis] = parts <= most_parts ? space[axis] / parts : power;
  }
}

std::vector<Shape> neighbouring_tiles(const Shape& space, const Shape& tile) {
  const auto parts = [&](int axis) { return ceil_div(space[axis], tile[axis]); };
  const auto recut = [&](const Shape& from, int axis, int64_t count) {
    return from.with(axis, extent_for(space[axis], count));
  };
  std::vector<Shape> tiles;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (space[axis] <= 1) continue;
    const int64_t count = parts(axis);
    const int64_t nudge = std::max<int64_t>(1, count / 8);
    for (const int64_t other : {count / 2, count * 2, count * 3 / 4, count * 4 / 3, count - nudge, count + nudge}) {
      tiles.push_back(recut(tile, axis, other));
    }
    // Powers of two fill repeats, lines and layout blocks.
    const auto lower = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile[axis])));
    for (const int64_t extent : {lower, 2 * lower, tile[axis] + 1})
      tiles.push_back(tile.with(axis, std::min(extent, space[axis])));
    for (int other = 0; other < space.rank(); ++other) {
      if (other == axis || count == 1 || tile[other] == 1) continue;
      tiles.push_back(recut(recut(tile, axis, count / 2), other, parts(other) * 2));
      tiles.push_back(recut(recut(tile, axis, 1), other, parts(other) * count));
      tiles.push_back(recut(tile, axis, count / tile[other]).with(other, 1));
      tiles.push_back(tile.with(axis, std::min(2 * lower, space[axis])).with(other, tile[other] / 2));
    }
  }
  return tiles;
}

}  // namespace tilelab::internal
