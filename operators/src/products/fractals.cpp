// Matrices in a cube core's memories, and the micro-ops that move and multiply them.
#include "products/fractals.hpp"

namespace tilelab {

Matrix Matrix::rows_from(int64_t first, int64_t count) const {
  count = std::min(count, rows - first);
  return {view.slice(0, first / view.shape[1], steps_over(count, view.shape[1])), count, columns};
}

/// The chip transposes whole squares, so a matrix in L1 is rounded up to whole squares.
int64_t elements_in_l1(int64_t rows, int64_t columns, DType dtype) {
  return whole_steps(rows, fractal_side(dtype)) * whole_steps(columns, fractal_side(dtype));
}

Matrix matrix_in_l1(const View& buffer, int64_t rows, int64_t columns) {
  const int64_t side = fractal_side(buffer.dtype);
  const int64_t across = fractal_columns(buffer.dtype);
  const Shape stored = {whole_steps(columns, side) / across, whole_steps(rows, side) / fractal_rows, fractal_rows,
                        across};
  return {View::dense(buffer.buffer, buffer.dtype, stored).permuted({1, 2, 0, 3}), rows, columns};
}

Matrix new_matrix(CubeTile& tile, CoreMemory memory, int64_t rows, int64_t columns, DType dtype) {
  const int64_t across = memory == CoreMemory::l0c ? fractal_rows : fractal_columns(dtype);
  // `stored` has the axes in the order of their strides, and `axes` brings the two row axes to the front.
  const auto laid_out = [&](const Shape& stored, const Dims& axes) {
    return Matrix{tile.allocate_in(memory, stored, dtype).permuted(axes), rows, columns};
  };
  switch (memory) {
    case CoreMemory::l0a:
      return laid_out({steps_over(rows, fractal_rows), steps_over(columns, across), fractal_rows, across},
                      {0, 2, 1, 3});
    case CoreMemory::l0b:
      return laid_out({steps_over(rows, across), steps_over(columns, fractal_rows), fractal_rows, across},
                      {0, 3, 1, 2});
    case CoreMemory::l0c:
      return laid_out({steps_over(columns, across), steps_over(rows, fractal_rows), fractal_rows, across},
                      {1, 2, 0, 3});
    case CoreMemory::l1:
      return matrix_in_l1(tile.allocate_in(memory, {elements_in_l1(rows, columns, dtype)}, dtype), rows, columns);
    case CoreMemory::ub:
      return {tile.allocate_in(memory, {rows, whole_steps(columns, fractal_rows)}, dtype).slice(1, 0, columns), rows,
              columns};
    default:
      return laid_out({rows, columns}, {0, 1});
  }
}

Matrix load_matrix(CubeTile& tile, int input, const Box& box, DType dtype) {
  const int64_t columns = box.shape[box.rank() - 1];
  const Matrix matrix = new_matrix(tile, CoreMemory::l1, volume(box.shape) / columns, columns, dtype);
  tile.load_to_l1(matrix.view, input, box, matrix.size());
  return matrix;
}

void copy_matrix(CubeTile& tile, const Matrix& dst, const Matrix& source) {
  tile.emit({.opcode = Opcode::COPY, .dst = dst.view, .a = source.view, .matrix = source.size()});
}

Matrix moved_to(CubeTile& tile, CoreMemory memory, const Matrix& source) {
  const Matrix moved = new_matrix(tile, memory, source.rows, source.columns, source.view.dtype);
  copy_matrix(tile, moved, source);
  return moved;
}

Matrix zeroed_sums(CubeTile& tile, int64_t rows, int64_t columns, DType dtype) {
  const Matrix sums = new_matrix(tile, CoreMemory::l0c, rows, columns, dtype);
  tile.fill(sums.view, 0);
  return sums;
}

void multiply(CubeTile& tile, const View& sums, const Matrix& left, const Matrix& right, bool hf32) {
  const MatrixSize size{left.size().rows, right.size().columns, left.size().columns};
  tile.emit({.opcode = Opcode::MMAD, .dst = sums, .a = left.view, .b = right.view, .matrix = size, .hf32 = hf32});
}

}  // namespace tilelab
