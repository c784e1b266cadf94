// What the ops that take slices at indices have in common.
#include "slices.hpp"

#include <fmt/core.h>

namespace tilelab {

void require_indices(const Call& call, int axis) {
  const TensorType& indices = call.input(1);
  if (indices.dtype() != DType::int32 && indices.dtype() != DType::int64)
    throw Error("in", fmt::format("indices are int32 or int64, not {}. Cast them first.", to_string(indices.dtype())));
  if (call.input().shape()[axis] == 0 && volume(indices.shape()) > 0)
    throw Error("axis", fmt::format("axis {} of {} is empty, so no index is in range.", axis, to_string(call.input())));
}

Slices::Slices(const Call& call) : axis(call.axis("axis")) {
  require_indices(call, axis);
  const Shape& input = call.input().shape();
  const Shape& indices = call.input(1).shape();
  if (input.rank() + indices.rank() - 1 > max_rank) {
    throw Error("in", fmt::format("the slices of {} at {} would have over {} axes. Reshape the indices to fewer.",
                                  to_string(input), to_string(indices), max_rank));
  }
  for (int own = 0; own < input.rank(); ++own) {
    of_input.axes.push_back(own == axis ? Access::fixed : shape.rank());
    if (own != axis) shape.push_back(input[own]);
    for (int index_axis = 0; own == axis && index_axis < indices.rank(); ++index_axis) {
      index_axes.set(shape.rank());
      of_indices.axes.push_back(shape.rank());
      shape.push_back(indices[index_axis]);
    }
  }
}

View Slices::load_indices(Tile& tile) const {
  Shape own = tile.box().shape;
  for (int other = 0; other < own.rank(); ++other) own[other] = index_axes[other] ? own[other] : 1;
  return tile.load(1, tile.box_of(1)).reshaped(own).broadcast_to(tile.box().shape);
}

std::vector<int64_t> wrapped_indices(const Tensor& indices, int64_t length) {
  std::vector<int64_t> places(volume(indices.shape()));
  widen(indices.dtype(), indices.bytes().data(), places);
  for (int64_t& place : places) {
    if (place < -length || place >= length) throw Error("in", fmt::format("the index {} is out of range.", place));
    if (place < 0) place += length;
  }
  return places;
}

void for_each_slice(const Shape& input, int axis, const Tensor& indices,
                    const std::function<void(int64_t, int64_t, int64_t)>& visit) {
  const int64_t length = dense_strides(input)[axis];
  const std::vector<int64_t> places = wrapped_indices(indices, input[axis]);
  int64_t next = 0;
  for (int64_t start = 0; start < volume(input); start += length * input[axis]) {
    for (const int64_t place : places) {
      visit(start + place * length, next, length);
      next += length;
    }
  }
}

}  // namespace tilelab
