// Converts between an index and its row-major position.
#pragma once

#include <tilelab/dims.hpp>

namespace tilelab::internal {

/// The index of the element at `position` in row-major order.
inline Dims index_at(int64_t position, const Shape& shape) {
  Dims index = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

inline int64_t position_of(const Dims& index, const Shape& shape) {
  int64_t position = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

}  // namespace tilelab::internal
