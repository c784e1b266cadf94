// Fills the whole tile, and then copies the input's elements to their places.
#include "pad/padding.hpp"

namespace tilelab {
namespace {

View expand_spaced(Tile& tile, const std::vector<TensorType>& inputs, const Padding& padding) {
  const Box box = tile.box();
  const View result = tile.allocate(box.shape, inputs[0].dtype());
  const Box source = tile.box_of(0);
  View places = result;
  for (int axis = 0; axis < box.rank(); ++axis) {
    places = places.slice(axis, padding.before[axis] + source.origin[axis] * padding.spacing[axis] - box.origin[axis],
                          source.shape[axis]);
    places.strides[axis] *= padding.spacing[axis];
  }
  const View loaded = source.empty() ? View() : tile.load(0, source);
  if (source.shape != box.shape && inputs.size() > 1) {
    tile.copy(result, tile.load(1, Box::whole(inputs[1].shape())).reshaped({}).broadcast_to(box.shape));
  } else if (source.shape != box.shape) {
    tile.fill(result, padding.value);
  }
  if (loaded.exists()) tile.copy(places, loaded);
  return result;
}

}  // namespace

void describe_spaced_fill(const Call& call, const Padding& padding, Operation& operation) {
  operation.expand = [inputs = call.inputs(), padding](Tile& tile) { return expand_spaced(tile, inputs, padding); };
  Access access{.one_box = true};
  for (int axis = 0; axis < call.input().rank(); ++axis) {
    const int64_t gap = padding.spacing[axis] - 1;
    // If a tile starts in a gap, its input box starts at the element after the gap.
    access.push_back({.follows = axis, .shift = gap - padding.before[axis], .divisor = gap + 1, .overlap = -gap});
  }
  operation.access = {access};
}

}  // namespace tilelab
