// What the passes ask of a kernel's ops.
#include "lowering/group.hpp"

#include <algorithm>
#include <utility>

#include "lowering/tile_grid.hpp"

namespace tilelab::internal {

Box Stage::stored_under(const Box& tile) const {
  Box box = Box::whole(operation->result.shape());
  for (int axis = 0; axis < box.rank(); ++axis) {
    const auto over = static_cast<int>(store_axes[axis]);
    if (over != Access::fixed) box = box.with(axis, tile.origin[over], tile.end(over));
  }
  return box;
}

Shape Group::free_space() const {
  Shape space = root().space();
  for (int axis = 0; axis < space.rank(); ++axis) space[axis] = whole[axis] ? 1 : space[axis];
  return space;
}

Shape Group::full_tile(Shape tile) const {
  for (int axis = 0; axis < tile.rank(); ++axis)
    tile[axis] = whole[axis] ? std::max<int64_t>(1, root().space()[axis]) : tile[axis];
  return tile;
}

bool Group::may_fit(const Shape& tile) const {
  return tile_bytes(tile) <= machine.ub_bytes() && TileGrid(root().space(), full_tile(tile), {}).tiles() <= max_tiles;
}

TensorType Group::type_of(int tensor) const {
  for (const Stage& stage : stages) {
    if (stage.result == tensor) return stage.operation->result;
    for (const Operand& operand : stage.operands) {
      if (operand.tensor == tensor) return operand.type;
    }
  }
  return partials_type(2);
}

TensorType Group::partials_type(int64_t parts) const {
  const Reduction& reduction = *root().operation->reduction;
  Shape shape = root().space();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (reduction.axes[axis]) shape[axis] = std::exchange(parts, 1);
  }
  return {shape, reduction.accumulator};
}

bool Group::uses_tile_layout() const {
  const auto is_tiled = [](const Operand& operand) { return operand.type.layout() == Layout::tile; };
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    return stage.operation->result.layout() == Layout::tile || std::ranges::any_of(stage.operands, is_tiled);
  });
}

bool Group::has_local_cuts() const {
  return std::ranges::any_of(stages,
                             [](const Stage& stage) { return static_cast<bool>(stage.operation->cuts_within); });
}

bool Group::is_irregular() const {
  return std::ranges::any_of(stages, [](const Stage& stage) {
    return stage.operation->access.empty() ||
           std::ranges::any_of(stage.operation->cuts, [](const Cuts& cuts) { return !cuts.irregular.empty(); });
  });
}

}  // namespace tilelab::internal
