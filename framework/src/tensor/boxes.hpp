// Geometry of boxes that several passes need.
#pragma once

#include <tilelab/operation.hpp>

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

/// For each axis of a reduction's result, of rank `rank`, the axis of its input.
inline Dims axes_before_reducing(int rank, int input_rank, AxisSet reduced) {
  Dims axes;
  for (int axis = 0; axis < input_rank; ++axis) {
    if (!reduced[axis] || rank == input_rank) axes.push_back(axis);
  }
  return axes;
}

/// The box of a reduction's `input` that a box of its result is made from.
inline Box terms_of(const Box& result, const Shape& input, AxisSet reduced) {
  Box terms = Box::whole(input);
  const Dims axes = axes_before_reducing(result.rank(), input.rank(), reduced);
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (!reduced[axes[axis]]) terms = terms.with(static_cast<int>(axes[axis]), result.origin[axis], result.end(axis));
  }
  return terms;
}

}  // namespace tilelab::internal
