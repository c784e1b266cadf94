#include "lowering/tile_candidates.hpp"

#include <bit>
#include <tilelab/internal/arithmetic.hpp>
#include <tilelab/internal/tiling.hpp>

namespace tilelab::internal {
namespace {

/// The extent that cuts `size` into `parts` nearly equal tiles.
int64_t extent_for(int64_t size, int64_t parts) {
  return std::max<int64_t>(1, ceil_div(size, std::max<int64_t>(1, parts)));
}

}  // namespace

Shape tile_of_rows(const Shape& space, int64_t elements) {
  Shape tile = space;
  for (int axis = space.rank() - 1; axis >= 0; --axis) {
    tile[axis] = extent_for(space[axis], ceil_div(space[axis], elements));
    elements = tile[axis] < space[axis] ? 1 : elements / tile[axis];
  }
  return tile;
}

Shape tile_of_block(const Shape& space, int64_t elements) {
  Shape tile = fit_tile(space, space);
  while (volume(tile) > elements) {
    const auto longest = static_cast<int>(std::ranges::max_element(tile) - tile.begin());
    tile[longest] = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile[longest] - 1)));
  }
  return tile;
}

Shape halved(const Shape& tile) {
  const auto axis =
      static_cast<int>(std::ranges::find_if(tile, [](int64_t extent) { return extent > 1; }) - tile.begin());
  return tile.with(axis, ceil_div(tile[axis], 2));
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
    }
  }
  return tiles;
}

}  // namespace tilelab::internal
