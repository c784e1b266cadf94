// Slices, reverses, permutes and broadcasts views of the UB.
#include <fmt/core.h>

#include <tilelab/error.hpp>
#include <tilelab/index_map.hpp>
#include <tilelab/micro_op.hpp>

namespace tilelab {

bool View::is_dense() const {
  int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

int64_t View::offset_of(const Dims& index) const {
  int64_t result = offset;
  for (int axis = 0; axis < rank(); ++axis) result += index[axis] * strides[axis];
  return result;
}

View View::slice(int axis, int64_t start, int64_t length) const {
  return {buffer, dtype, offset + start * strides[axis], shape.with(axis, length), strides};
}

View View::reversed(int axis) const {
  return {buffer, dtype, offset + (shape[axis] - 1) * strides[axis], shape, strides.with(axis, -strides[axis])};
}

View View::permuted(const Dims& axes) const {
  View result = *this;
  AxisSet seen;
  for (int axis = 0; axis < axes.rank() && axes[axis] >= 0 && axes[axis] < rank(); ++axis) {
    const auto from = static_cast<int>(axes[axis]);
    seen.set(from);
    result.shape[axis] = shape[from];
    result.strides[axis] = strides[from];
  }
  if (axes.rank() != rank() || static_cast<int>(seen.count()) != rank()) {
    throw Error("", fmt::format("{} is no permutation of a view's {} axes.", to_string(axes), rank()));
  }
  return result;
}

View View::broadcast_to(const Shape& target) const {
  if (!broadcasts_to(shape, target))
    throw Error("", fmt::format("a view of {} doesn't broadcast to {}.", to_string(shape), to_string(target)));
  View result{buffer, dtype, offset, target, Dims::filled(target.rank(), 0)};
  const Dims over = IndexMap::aligned(shape, target).axes;
  for (int axis = 0; axis < rank(); ++axis) {
    if (over[axis] != IndexMap::fixed) result.strides[static_cast<int>(over[axis])] = strides[axis];
  }
  return result;
}

View View::reshaped(const Shape& target) const {
  if (!is_dense() || volume(target) != volume(shape)) {
    throw Error("", fmt::format("a view of {} with strides {} can't be reshaped to {}. It must be dense, and keep its "
                                "number of elements.",
                                to_string(shape), to_string(strides), to_string(target)));
  }
  return {buffer, dtype, offset, target, dense_strides(target)};
}

}  // namespace tilelab
