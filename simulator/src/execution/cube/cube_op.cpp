// Executes a micro-op on matrices, or a store from L0C that converts.
#include "execution/cube/cube_op.hpp"

#include <cstring>

#include "execution/cube/simd_product.hpp"
#include "isa/matrices.hpp"
#include "isa/operands.hpp"
#include "support/unaligned.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t result_turn = 2;

/// The thread's scratch rows: two for each operand's unpacking, and one for the result.
std::byte* host_rows(std::size_t index, int64_t bytes) {
  thread_local std::array<std::vector<std::byte>, 2 * result_turn + 1> rows;
  if (std::ssize(rows[index]) < bytes) rows[index].resize(bytes);
  return rows[index].data();
}

/// Rounds to 10 bits after the point: to nearest, with ties away from zero.
void round_to_hf32(std::byte* floats, int64_t count) {
  constexpr std::uint32_t dropped = (1U << 13U) - 1;
  constexpr std::uint32_t exponent = 0xFFU << 23U;
  for (std::byte* next = floats; next < floats + count * sizeof(float); next += sizeof(float)) {
    auto bits = load_unaligned<std::uint32_t>(next);
    if ((bits & exponent) != exponent) bits = (bits + dropped / 2 + 1) & ~dropped;
    std::memcpy(next, &bits, sizeof(bits));
  }
}

}  // namespace

CubeOp::Unpacking::Unpacking(const View& view, DType dtype)
    : elements_(volume(view.shape)),
      source_size_(size_of(view.dtype)),
      size_(size_of(dtype)),
      gather_(view.shape, dense_strides(view.shape), view.strides, source_size_) {
  if (dtype != view.dtype)
    cast_.emplace(MicroOp{Opcode::CAST, View::dense(0, dtype, {elements_}), View::dense(1, view.dtype, {elements_})});
}

std::byte* CubeOp::Unpacking::operator()(const std::byte* source, std::size_t turn) const {
  std::byte* const gathered = host_rows(2 * turn, elements_ * source_size_);
  gather_(gathered, source);
  if (!cast_) return gathered;
  std::byte* const converted = host_rows(2 * turn + 1, elements_ * size_);
  (*cast_)(converted, gathered, nullptr);
  return converted;
}

CubeOp::CubeOp(const MicroOp& op) : op_(op) {
  if (op.opcode == Opcode::MMAD) {
    a_.emplace(op.a, op.dst.dtype);
    b_.emplace(op.b.permuted({2, 0, 1, 3}), op.dst.dtype);
  } else if (op.opcode == Opcode::COPY_OUT) {
    a_.emplace(op.a, global_dtype(op));
    const View all = View::dense(0, global_dtype(op), {volume(op.a.shape)});
    if (op.relu) relu_.emplace(MicroOp{Opcode::RELU, all, all});
  } else if (op.opcode == Opcode::COPY && op.a.shape == op.dst.shape && op.a.dtype == op.dst.dtype) {
    pack_ = StridedCopy(op.dst.shape, op.dst.strides, op.a.strides, size_of(op.dst.dtype));
  } else {
    pack_ = StridedCopy(op.dst.shape, op.dst.strides, dense_strides(op.dst.shape), size_of(op.dst.dtype));
    if (op.opcode == Opcode::IMG2COL) plan_patches();
    if (op.opcode != Opcode::COPY) return;
    a_.emplace(op.a, op.dst.dtype);
    crop_ = StridedCopy({op.matrix.rows, op.matrix.columns}, {matrix_columns(op.dst), 1}, {matrix_columns(op.a), 1},
                        size_of(op.dst.dtype));
  }
}

void CubeOp::plan_patches() {
  const View& image = op_.a;
  for (int64_t row = 0; row < op_.matrix.rows; ++row) {
    for (int64_t column = 0; column < op_.matrix.columns; column += image.shape[3]) {
      const Dims index = patch_source(op_, row, column);
      const bool is_inside = Box::whole(image.shape).contains(index);
      blocks_.push_back(is_inside ? (image.offset_of(index) - image.offset) * size_of(image.dtype) : -1);
    }
  }
}

std::byte* CubeOp::rows_of_result() const {
  const int64_t elements = volume(op_.dst.shape);
  std::byte* const rows = host_rows(2 * result_turn, elements * size_of(op_.dst.dtype));
  if (elements > int64_t{op_.matrix.rows} * op_.matrix.columns || !blocks_.empty())
    std::memset(rows, 0, elements * size_of(op_.dst.dtype));
  return rows;
}

void CubeOp::multiply(std::byte* dst, const std::byte* a, const std::byte* b) const {
  std::byte* const left = (*a_)(a, 0);
  std::byte* const right = (*b_)(b, 1);
  if (op_.hf32) {
    round_to_hf32(left, volume(op_.a.shape));
    round_to_hf32(right, volume(op_.b.shape));
  }
  const PackedProduct product{.rows = op_.matrix.rows,
                              .columns = op_.matrix.columns,
                              .depth = op_.matrix.depth,
                              .a_pitch = matrix_columns(op_.a),
                              .b_rows = matrix_rows(op_.b),
                              .sum_strides = {op_.dst.strides[0], op_.dst.strides[1], op_.dst.strides[2]}};
  add_product(product, op_.dst.dtype, dst, left, right);
}

void CubeOp::run(std::byte* dst, const std::byte* a, const std::byte* b) const {
  if (op_.opcode == Opcode::MMAD) return multiply(dst, a, b);
  if (op_.opcode == Opcode::COPY && !a_) return pack_(dst, a);
  std::byte* const rows = rows_of_result();
  if (a_) crop_(rows, (*a_)(a, 0));
  const int64_t blocks_a_row = std::ssize(blocks_) / op_.matrix.rows;
  const int64_t pitch = matrix_columns(op_.dst) * size_of(op_.dst.dtype);
  auto source = blocks_.begin();
  for (std::byte* row = rows; source != blocks_.end(); row += pitch) {
    for (int64_t block = 0; block < blocks_a_row; ++block, ++source) {
      if (*source >= 0) std::memcpy(row + block * fractal_row_bytes, a + *source, fractal_row_bytes);
    }
  }
  pack_(dst, rows);
}

void CubeOp::transfer(const Storage& storage, std::byte* global, const Box& box, std::byte* local) const {
  const Dims strides =
      dense_strides(op_.matrix.exists() ? box.shape.with(box.rank() - 1, matrix_columns(main_view(op_))) : box.shape);
  if (op_.opcode == Opcode::COPY_IN) {
    std::byte* const rows = rows_of_result();
    storage.read(global, box, rows, strides);
    return pack_(local, rows);
  }
  std::byte* const rows = (*a_)(local, 0);
  if (relu_) (*relu_)(rows, rows, nullptr);
  storage.write(global, box, rows, strides);
}

}  // namespace tilelab::internal
