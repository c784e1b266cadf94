// Views as matrices, and the geometry of the micro-ops that work on them.
#include "isa/matrices.hpp"

#include <fmt/core.h>

#include "isa/operands.hpp"

namespace tilelab::internal {
namespace {

std::string operand_problem(std::string_view name, const View& view, int rows, int columns) {
  if (view.rank() != 2 && view.rank() != 4) return fmt::format("needs a matrix of two or four axes in `{}`", name);
  if (rows >= 1 && columns >= 1 && rows <= matrix_rows(view) && columns <= matrix_columns(view)) return {};
  return fmt::format("works on {} by {} elements of `{}`, which has {} by {}", rows, columns, name, matrix_rows(view),
                     matrix_columns(view));
}

std::string product_problem(const MicroOp& op) {
  const auto [rows, columns, depth] = op.matrix;
  for (const std::string& problem :
       {operand_problem("a", op.a, rows, depth), operand_problem("b", op.b, depth, columns)}) {
    if (!problem.empty()) return problem;
  }
  if (op.dst.rank() != 4 || op.dst.shape[1] != fractal_rows || op.dst.shape[3] != fractal_rows ||
      op.dst.strides[3] != 1)
    return "needs fractals of 16 rows with 16 neighbouring elements in `dst`";
  if (op.b.rank() != 4 || op.b.shape[3] != fractal_rows) return "needs fractals of 16 columns in `b`";
  if (matrix_rows(op.a) != matrix_rows(op.dst) || matrix_columns(op.b) != matrix_columns(op.dst))
    return "needs as many rows in `a`, and columns in `b`, as `dst` has with its padding";
  const bool is_integral = op.a.dtype == DType::int8;
  if (op.a.dtype != op.b.dtype || !(is_integral || is_float(op.a.dtype)) ||
      op.dst.dtype != (is_integral ? DType::int32 : DType::fp32))
    return "sums fp32, fp16 or bf16 in fp32, and int8 in int32";
  return op.hf32 && op.a.dtype != DType::fp32 ? "takes `hf32` only with fp32" : "";
}

std::string patches_problem(const MicroOp& op) {
  const auto& [window, strides, dilations, before, after, first_column] = op.patches;
  if (op.a.rank() != 4 || !op.a.is_dense() || op.a.shape[3] != fractal_columns(op.a.dtype) ||
      op.a.dtype != op.dst.dtype)
    return "needs a dense image [C1, H, W, C0] in `a`, with C0 of 32 bytes and the dtype of `dst`";
  for (const int axis : {0, 1}) {
    if (std::min({window[axis], strides[axis], dilations[axis]}) < 1 || std::min(before[axis], after[axis]) < 0)
      return "needs a window, strides and dilations of 1 or more, and no negative pads";
  }
  const int64_t lanes = op.a.shape[3];
  const int64_t last_block = (int64_t{first_column} + op.matrix.columns - 1) / lanes / window[0] / window[1];
  if (window_places(op, 0) < 1 || window_places(op, 1) < 1 ||
      (op.matrix.rows - 1) / window_places(op, 1) >= window_places(op, 0))
    return "has more rows than its window has places";
  if (first_column < 0 || first_column % lanes != 0 || op.matrix.columns % lanes != 0 || last_block >= op.a.shape[0])
    return "needs columns that are whole blocks of C0 within a patch";
  return {};
}

}  // namespace

Dims matrix_index(const View& view, int64_t row, int64_t column) {
  if (view.rank() == 2) return {row, column};
  return {row / view.shape[1], row % view.shape[1], column / view.shape[3], column % view.shape[3]};
}

std::pair<int64_t, int64_t> matrix_place(const View& view, const Dims& index) {
  if (view.rank() == 2) return {index[0], index[1]};
  return {index[0] * view.shape[1] + index[1], index[2] * view.shape[3] + index[3]};
}

int64_t window_places(const MicroOp& op, int axis) {
  const Patches& patches = op.patches;
  const int64_t span = int64_t{patches.window[axis] - 1} * patches.dilations[axis] + 1;
  const int64_t room = op.a.shape[1 + axis] + patches.before[axis] + patches.after[axis] - span;
  return room < 0 ? 0 : room / patches.strides[axis] + 1;
}

Dims patch_source(const MicroOp& op, int64_t row, int64_t column) {
  const auto& [window, strides, dilations, before, after, first_column] = op.patches;
  const int64_t lanes = op.a.shape[3];
  const int64_t across = window_places(op, 1);
  const int64_t tap = (first_column + column) / lanes;
  return {tap / window[1] / window[0],
          row / across * strides[0] + tap / window[1] % window[0] * dilations[0] - before[0],
          row % across * strides[1] + tap % window[1] * dilations[1] - before[1], column % lanes};
}

std::string matrix_problem(const MicroOp& op) {
  const Form form = info(op.opcode).form;
  const bool transfers = form == Form::load || form == Form::store;
  if (!(transfers && !op.b.exists()) && form != Form::copy && form != Form::product && form != Form::patches)
    return "takes no `matrix`";
  const auto [rows, columns, depth] = op.matrix;
  if (std::string problem = operand_problem(form == Form::store ? "a" : "dst", main_view(op), rows, columns);
      !problem.empty())
    return problem;
  if (form == Form::product) return product_problem(op);
  if (form == Form::patches) return patches_problem(op);
  if (transfers) {
    const bool fits = op.box.rank() > 0 && op.box.rank() == op.box.origin.rank() &&
                      std::ranges::min(op.box.shape) > 0 && op.box.shape[op.box.rank() - 1] == columns &&
                      volume(op.box.shape) == int64_t{rows} * columns;
    return fits ? "" : "needs a box with the matrix's columns on its last axis, and its rows on the others";
  }
  if (op.a.dtype != op.dst.dtype && (op.a.dtype != DType::fp16 || op.dst.dtype != DType::fp32))
    return "keeps the dtype of a matrix, or widens fp16 to fp32";
  return operand_problem("a", op.a, rows, columns);
}

}  // namespace tilelab::internal
