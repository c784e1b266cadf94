// Plans the loops of an elementwise micro-op over any views.
#include "execution/vector/elementwise.hpp"

#include <algorithm>

#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t chunk_capacity = 1024;

/// Room for one chunk of any dtype.
struct alignas(64) ChunkBuffer {
  /// Only the start is cleared: a routine reads that much even of a shorter chunk.
  ChunkBuffer() { std::fill_n(bytes.begin(), shortest_map * largest_element_size, std::byte{}); }

  const std::byte* gather(const std::optional<StridedCopy>& copy, const std::byte* source) {
    if (!copy) return source;
    (*copy)(bytes.data(), source);
    return bytes.data();
  }

  std::array<std::byte, chunk_capacity * largest_element_size> bytes;
};

/// Each step of the outer loops has a fixed cost, so if the two inner ones are short, the longest becomes the second.
template <typename Nest>
void enlarge_small_plane(Nest& nest) {
  if (nest.depth <= 2 || nest.loops[0].count * nest.loops[1].count >= 4 * shortest_map) return;
  const auto rows = nest.loops.begin() + 1;
  std::iter_swap(rows, std::ranges::max_element(rows, nest.loops.begin() + nest.depth, {}, &Nest::Loop::count));
}

bool casts_through_fp32(DType from, DType to) {
  return is_float(from) != is_float(to) && from != DType::fp32 && to != DType::fp32;
}

MapRoutine cast_routine(DType from, DType to, bool saturate = false) {
  return is_float(from) && is_float(to) ? float_cast(from, to) : integer_cast(from, to, saturate);
}

}  // namespace

ElementwisePlan::ElementwisePlan(const MicroOp& op)
    : nest_(op.dst.shape, {op.dst.strides, op.a.strides, op.b.exists() ? op.b.strides : op.a.strides}),
      sizes_{size_of(op.dst.dtype), size_of(op.a.dtype), op.b.exists() ? size_of(op.b.dtype) : 0},
      number_(op.number.value_or(0)) {
  enlarge_small_plane(nest_);
  const auto& [columns, strides] = nest_.loops[0];
  const auto& [rows, row_strides] = nest_.loops[1];
  const bool direct = columns >= shortest_map && strides[result] == 1 && strides[first] == 1 &&
                      (strides[second] == 1 || strides[second] == 0) && !casts_through_fp32(op.a.dtype, op.dst.dtype);
  const SecondOperand view = direct && strides[second] == 0 ? SecondOperand::one_per_row : SecondOperand::dense;
  choose_routines(op, op.b.exists() ? view : SecondOperand::number);
  if (direct) {
    direct_ = {rows, columns, row_strides[result] * sizes_[result], row_strides[first] * sizes_[first],
               row_strides[second] * sizes_[second]};
  } else {
    plan_chunks();
  }
}

void ElementwisePlan::choose_routines(const MicroOp& op, SecondOperand kind) {
  const DType from = op.a.dtype;
  const DType to = op.dst.dtype;
  if (op.opcode != Opcode::CAST) {
    routine_ = is_float(to) ? float_map(op.opcode, to, kind) : integer_map(op.opcode, to, kind);
  } else if (casts_through_fp32(from, to)) {
    routine_ = cast_routine(from, DType::fp32);
    from_fp32_ = cast_routine(DType::fp32, to);
  } else {
    routine_ = cast_routine(from, to, op.saturate);
  }
}

// A chunk is some whole rows or a part of one row, so only one shape of cut chunk can occur.
void ElementwisePlan::plan_chunks() {
  const int64_t columns = nest_.loops[0].count;
  const int64_t rows = nest_.loops[1].count;
  chunk_columns_ = std::min(columns, chunk_capacity);
  chunk_rows_ = std::min(rows, chunk_capacity / chunk_columns_);
  plan_chunk(whole_chunk_, chunk_rows_, chunk_columns_);
  if (columns % chunk_columns_ != 0) plan_chunk(cut_chunk_, 1, columns % chunk_columns_);
  if (rows % chunk_rows_ != 0) plan_chunk(cut_chunk_, rows % chunk_rows_, columns);
}

void ElementwisePlan::plan_chunk(Chunk& chunk, int64_t rows, int64_t columns) const {
  chunk.elements = rows * columns;
  const Shape shape{rows, columns};
  const Dims dense{columns, 1};
  for (const Operand operand : {result, first, second}) {
    const Dims strides{rows == 1 ? columns : nest_.loops[1].strides[operand], nest_.loops[0].strides[operand]};
    if (sizes_[operand] == 0 || (strides == dense && chunk.elements >= shortest_map)) continue;
    const bool scatters = operand == result;
    chunk.copies[operand].emplace(shape, scatters ? strides : dense, scatters ? dense : strides, sizes_[operand]);
  }
}

void ElementwisePlan::operator()(std::byte* dst, const std::byte* a, const std::byte* b) const {
  if (sizes_[second] == 0) b = reinterpret_cast<const std::byte*>(&number_);
  nest_.for_each_outer(2, [&](const Nest::Offsets& offsets) {
    std::byte* dst_plane = dst + offsets[result] * sizes_[result];
    const std::byte* a_plane = a + offsets[first] * sizes_[first];
    const std::byte* b_plane = b + offsets[second] * sizes_[second];
    if (direct_) {
      routine_(*direct_, dst_plane, a_plane, b_plane);
    } else {
      run_chunks(dst_plane, a_plane, b_plane);
    }
  });
}

std::optional<FlatMap> ElementwisePlan::flat() const {
  if (!direct_ || nest_.depth > 1 || nest_.loops[0].strides[second] != 1) return std::nullopt;
  return FlatMap{routine_, direct_->columns, sizes_, number_};
}

void ElementwisePlan::run_chunks(std::byte* dst, const std::byte* a, const std::byte* b) const {
  const Nest::Loop& columns = nest_.loops[0];
  const Nest::Loop& rows = nest_.loops[1];
  for (int64_t row = 0; row < rows.count; row += chunk_rows_) {
    for (int64_t column = 0; column < columns.count; column += chunk_columns_) {
      const auto offset = [&](Operand operand) {
        return (row * rows.strides[operand] + column * columns.strides[operand]) * sizes_[operand];
      };
      const bool whole = row + chunk_rows_ <= rows.count && column + chunk_columns_ <= columns.count;
      run_chunk(whole ? whole_chunk_ : cut_chunk_, dst + offset(result), a + offset(first), b + offset(second));
    }
  }
}

void ElementwisePlan::run_chunk(const Chunk& chunk, std::byte* dst, const std::byte* a, const std::byte* b) const {
  std::array<ChunkBuffer, operand_count> buffers;
  const MapRows row{.columns = std::max(chunk.elements, shortest_map)};
  const std::optional<StridedCopy>& scatter = chunk.copies[result];
  std::byte* results = scatter ? buffers[result].bytes.data() : dst;
  a = buffers[first].gather(chunk.copies[first], a);
  b = buffers[second].gather(chunk.copies[second], b);
  if (from_fp32_ != nullptr) {
    std::byte* floats = buffers[second].bytes.data();
    routine_(row, floats, a, b);
    from_fp32_(row, results, floats, b);
  } else {
    routine_(row, results, a, b);
  }
  if (scatter) (*scatter)(dst, results);
}

}  // namespace tilelab::internal
