// Geometry of boxes that several passes need.
#pragma once

#include <tilelab/index_map.hpp>

namespace tilelab::internal {

inline bool intersect(const Box& left, const Box& right) {
  for (int axis = 0; axis < left.rank(); ++axis) {
    if (left.end(axis) <= right.origin[axis] || right.end(axis) <= left.origin[axis]) return false;
  }
  return true;
}

/// The smallest box that holds both.
inline Box hull(Box left, const Box& right) {
  for (int axis = 0; axis < left.rank(); ++axis)
    left = left.with(axis, std::min(left.origin[axis], right.origin[axis]), std::max(left.end(axis), right.end(axis)));
  return left;
}

/// `shape` with 1 on the `reduced` axes.
inline Shape kept_shape(Shape shape, AxisSet reduced) {
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = reduced[axis] ? 1 : shape[axis];
  return shape;
}

}  // namespace tilelab::internal
