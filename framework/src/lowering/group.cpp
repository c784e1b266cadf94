// What the passes ask of a kernel's ops.
#include "lowering/group.hpp"

#include <algorithm>
#include <utility>

namespace tilelab::internal {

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

bool Group::may_read_twice(int tensor) const {
  int reads = 0;
  for (const Stage& stage : stages) {
    for (const Operand& operand : stage.operands) reads += operand.tensor != tensor ? 0 : operand.repeats ? 2 : 1;
  }
  return reads > 1;
}

}  // namespace tilelab::internal
