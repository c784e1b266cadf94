// One tile of an input with a constant all around.
#include "pad/constant_fill.hpp"

namespace tilelab {

Access ConstantFill::access() const {
  Access map{.one_box = true};
  for (int axis = 0; axis < placed.rank(); ++axis) map.push_back({.follows = axis, .shift = -placed.origin[axis]});
  return map;
}

void ConstantFill::emit(Tile& emitter, const View& dst, const Box& tile, const View& source) const {
  if (!source.exists()) return emitter.fill(dst, value);
  if (source.shape == tile.shape) return emitter.copy(dst, source);
  Dims at = tile.origin;
  for (int axis = 0; axis < tile.rank(); ++axis)
    at[axis] = std::max<int64_t>(0, placed.origin[axis] - tile.origin[axis]);
  emitter.emit({.opcode = edge, .dst = dst, .a = source, .number = value, .at = at});
}

View ConstantFill::expand(Tile& tile) const {
  const Box source = source_of(tile.box());
  const View loaded = source.empty() ? View() : tile.load(0, source);
  const View result = tile.allocate(tile.box().shape, dtype);
  emit(tile, result, tile.box(), loaded);
  return result;
}

void ConstantFill::describe(Operation& operation) const {
  operation.expand = [fill = *this](Tile& tile) { return fill.expand(tile); };
  operation.access = {access()};
  for (int axis = 0; axis < placed.rank(); ++axis)
    operation.cuts.push_back({.at = {placed.origin[axis], placed.end(axis)}});
}

}  // namespace tilelab
