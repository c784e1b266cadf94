// Views as matrices, and the geometry of the micro-ops that work on them.
#pragma once

#include <tilelab/cube.hpp>

namespace tilelab::internal {

/// The number of rows, padding included.
inline int64_t matrix_rows(const View& view) {
  return view.rank() == 2 ? view.shape[0] : view.shape[0] * view.shape[1];
}
inline int64_t matrix_columns(const View& view) { return volume(view.shape) / matrix_rows(view); }

/// From a row and a column to an index of the view, and back.
Dims matrix_index(const View& view, int64_t row, int64_t column);
std::pair<int64_t, int64_t> matrix_place(const View& view, const Dims& index);

/// How many places the window of an `IMG2COL` has on H (0) or W (1).
int64_t window_places(const MicroOp& op, int axis);

/// The index in the image of the element that an `IMG2COL` puts at `row` and `column`. On H and W the index may lie in
/// the zero padding.
Dims patch_source(const MicroOp& op, int64_t row, int64_t column);

/// What is wrong with a micro-op on matrices, as the end of a sentence about its opcode. Empty if it is well formed.
std::string matrix_problem(const MicroOp& op);

}  // namespace tilelab::internal
