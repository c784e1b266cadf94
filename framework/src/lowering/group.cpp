// What the passes ask of a kernel's ops.
#include "lowering/group.hpp"

#include <algorithm>
#include <utility>

namespace tilelab::internal {

TensorType Group::type_of(int tensor) const {
  if (tensor == result) return root().operation->result;
  for (const Stage& stage : stages) {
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
  return root().operation->result.layout() == Layout::tile ||
         std::ranges::any_of(stages, [&](const Stage& stage) { return std::ranges::any_of(stage.operands, is_tiled); });
}

bool Group::may_read_twice(int tensor) const {
  const auto is_irregular = [](const Cuts& cuts) { return !cuts.irregular.empty(); };
  int uses = 0;
  for (const Stage& stage : stages) {
    const Operation& operation = *stage.operation;
    for (std::size_t input = 0; input < stage.operands.size(); ++input) {
      const Operand& operand = stage.operands[input];
      if (operand.tensor == tensor && operand.twin < 0) ++uses;
      if (operand.tensor != tensor && operand.stage < 0) continue;
      if (operation.access.empty() || (!operation.is_view && std::ranges::any_of(operation.cuts, is_irregular)))
        return true;
      // An axis of the tile that no axis of the operand follows repeats it.
      for (int axis = 0; axis < stage.space().rank() && !operation.is_view; ++axis) {
        if (stage.space()[axis] > 1 && std::ranges::count(operation.access[input].axes, axis) == 0) return true;
      }
    }
  }
  return uses > 1;
}

}  // namespace tilelab::internal
