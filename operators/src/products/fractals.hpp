// Matrices in a cube core's memories, and the micro-ops that move and multiply them.
#pragma once

#include <tilelab/cube.hpp>

namespace tilelab {

/// How many steps of size `step` cover `length`.
constexpr int64_t steps_over(int64_t length, int64_t step) { return (length + step - 1) / step; }
constexpr int64_t whole_steps(int64_t length, int64_t step) { return steps_over(length, step) * step; }

/// The alignment, on either axis, of the start of a part of a matrix in L1.
constexpr int64_t fractal_side(DType dtype) { return std::max(fractal_rows, fractal_columns(dtype)); }

/// The first `rows` and `columns` of a view: see `MatrixSize`.
struct Matrix {
  View view;
  int64_t rows = 0;
  int64_t columns = 0;

  MatrixSize size() const { return {static_cast<int>(rows), static_cast<int>(columns)}; }
  /// These three methods need a fractal layout. A part starts on a fractal, and is cut off at the matrix's end.
  Matrix transposed() const { return {view.permuted({2, 3, 0, 1}), columns, rows}; }
  Matrix rows_from(int64_t first, int64_t count) const;
  Matrix columns_from(int64_t first, int64_t count) const { return transposed().rows_from(first, count).transposed(); }
};

/// A new matrix in its memory's layout: plain rows in the workspace and the UB, and fractals elsewhere.
Matrix new_matrix(CubeTile& tile, CoreMemory memory, int64_t rows, int64_t columns, DType dtype);

/// A matrix at the start of an existing L1 buffer, of which it takes `elements_in_l1` elements.
Matrix matrix_in_l1(const View& buffer, int64_t rows, int64_t columns);
int64_t elements_in_l1(int64_t rows, int64_t columns, DType dtype);

/// Loads a box into L1. The box's last axis gives the columns.
Matrix load_matrix(CubeTile& tile, int input, const Box& box, DType dtype);

void copy_matrix(CubeTile& tile, const Matrix& dst, const Matrix& source);
Matrix moved_to(CubeTile& tile, CoreMemory memory, const Matrix& source);

/// New sums in L0C, which start from zero.
Matrix zeroed_sums(CubeTile& tile, int64_t rows, int64_t columns, DType dtype);

/// Adds `left` in L0A times `right` in L0B to `sums`.
void multiply(CubeTile& tile, const View& sums, const Matrix& left, const Matrix& right, bool hf32 = false);

}  // namespace tilelab
