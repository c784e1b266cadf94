// Numbers the tiles of a space, and deals them out to cores.
#include "lowering/tile_grid.hpp"

#include <bit>

#include "support/arithmetic.hpp"

namespace tilelab::internal {

Shape fit_tile(std::span<const int64_t> tile, const Shape& space) {
  Shape fitted = Shape::filled(space.rank(), 1);
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t entry = axis + std::ssize(tile) - space.rank();
    if (entry >= 0) fitted[axis] = std::max<int64_t>(1, std::min(tile[entry], space[axis]));
  }
  return fitted;
}

Shape tile_of_rows(const Shape& space, int64_t elements) {
  Shape tile = space;
  for (int axis = space.rank() - 1; axis >= 0; --axis) {
    tile[axis] = std::max<int64_t>(1, ceil_div(space[axis], std::max<int64_t>(1, ceil_div(space[axis], elements))));
    elements = tile[axis] < space[axis] ? 1 : elements / tile[axis];
  }
  return tile;
}

int64_t power_of_two_below(int64_t extent) {
  return static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(extent - 1)));
}

OffsetMap offset_map_of(const IndexMap& map) {
  OffsetMap offsets = fixed_box;
  for (int axis = 0; axis < map.rank(); ++axis) {
    if (map.axes[axis] != IndexMap::fixed)
      offsets[axis] = {static_cast<std::uint8_t>(map.axes[axis]), map.scale[axis], map.divisor[axis]};
  }
  return offsets;
}

TileGrid::TileGrid(const Shape& space, const Shape& tile, AxisSet reduced)
    : space_(space), tile_(tile), reduced_(reduced), counts_(space) {
  // With no terms to combine, there is nothing to cut up.
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (reduced[axis] && Box::whole(space).empty()) tile_[axis] = std::max<int64_t>(1, space[axis]);
  }
  for (const bool inner : {false, true}) {
    for (int axis = 0; axis < space.rank(); ++axis) {
      if (reduced[axis] != inner) continue;
      order_.push_back(axis);
      counts_[axis] = std::max<int64_t>(1, ceil_div(space[axis], tile_[axis]));
      (inner ? tiles_per_result_ : result_tiles_) *= counts_[axis];
    }
  }
}

Box TileGrid::box(const Dims& index) const {
  Box box{index, tile_};
  for (int axis = 0; axis < space_.rank(); ++axis) {
    box.origin[axis] *= tile_[axis];
    box.shape[axis] = std::min(tile_[axis], space_[axis] - box.origin[axis]);
  }
  return box;
}

Dims TileGrid::index(int64_t position) const {
  Dims result = counts_;
  for (int level = order_.rank() - 1; level >= 0; --level) {
    const auto axis = static_cast<int>(order_[level]);
    result[axis] = position % counts_[axis];
    position /= counts_[axis];
  }
  return result;
}

int64_t TileGrid::most_tiles_of_a_core(const Distribution& distribution) const {
  return ceil_div(distribution.units, distribution.cores) * ceil_div(tiles_per_result_, distribution.parts);
}

Distribution TileGrid::distribute(int cores, bool may_split) const {
  const int64_t parts = may_split ? std::clamp<int64_t>(cores / result_tiles_, 1, tiles_per_result_) : 1;
  const int64_t units = result_tiles_ * parts;
  return {parts, units, static_cast<int>(std::min<int64_t>(cores, units)), tiles_per_result_};
}

}  // namespace tilelab::internal
