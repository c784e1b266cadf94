// Fills the whole tile, and then copies the input's elements to their places.
#include "pad/spaced_fill.hpp"

#include <algorithm>

namespace tilelab {
namespace {

/// The first input element that lies at or after `position` of the result, up to `size`.
int64_t first_from(int64_t position, int64_t before, int64_t spacing, int64_t size) {
  return std::min(size, (std::max<int64_t>(0, position - before) + spacing - 1) / spacing);
}

View expand_spaced(Tile& tile, const std::vector<TensorType>& inputs, const Padding& padding) {
  const Box box = tile.box();
  const View result = tile.allocate(box.shape, inputs[0].dtype());
  Box source = box;
  View places = result;
  for (int axis = 0; axis < box.rank(); ++axis) {
    const auto first = [&](int64_t position) {
      return first_from(position, padding.before[axis], padding.spacing[axis], inputs[0].shape()[axis]);
    };
    source = source.with(axis, first(box.origin[axis]), first(box.end(axis)));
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
  for (int axis = 0; axis < call.input().rank(); ++axis)
    access.push_back({.follows = axis, .shift = -padding.before[axis], .divisor = padding.spacing[axis]});
  operation.access = {access};
}

}  // namespace tilelab
