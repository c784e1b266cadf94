// What the ops that take slices at indices have in common.
#pragma once

#include <tilelab/operator.hpp>

namespace tilelab {

/// The slices of a call's first input, at the indices in its second input.
struct Slices {
  int axis = 0;
  /// The first input's shape, with the indices' shape in place of `axis`.
  Shape shape;
  /// The axes of `shape` that the indices run along.
  AxisSet index_axes;
  /// How the first input and the indices follow a tile of `shape`.
  Access of_input;
  Access of_indices;

  /// Throws `Error` unless the indices are integers that can point into the axis.
  explicit Slices(const Call& call);
  /// The tile's indices, broadcast to the tile's shape.
  View load_indices(Tile& tile) const;
};

void require_indices(const Call& call, int axis);

/// For references: a tensor of indices in row-major order, with the negative ones counted from `length`.
std::vector<int64_t> wrapped_indices(const Tensor& indices, int64_t length);

/// For references: visits the slices in row-major order. `visit` gets each slice's offset in the input, its offset
/// among the slices, and its length.
void for_each_slice(const Shape& input, int axis, const Tensor& indices,
                    const std::function<void(int64_t in_input, int64_t in_slices, int64_t length)>& visit);

}  // namespace tilelab
