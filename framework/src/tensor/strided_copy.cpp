// Loops over strided arrays, and copies between them.
#include "tensor/strided_copy.hpp"

#include <utility>

#include "tensor/copy_plane.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t dst_operand = 0;
constexpr std::size_t src_operand = 1;

/// Moves a loop along which `operand` is contiguous to `level`, if there is one further out.
void bring_contiguous_loop(LoopNest<2>& nest, std::size_t operand, int level) {
  for (int outer = level; outer < nest.depth; ++outer) {
    if (nest.loops[outer].strides[operand] == 1) return std::swap(nest.loops[level], nest.loops[outer]);
  }
}

}  // namespace

StridedCopy::StridedCopy(const Shape& shape, const Dims& dst_strides, const Dims& src_strides, int element_size) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  nest_ = LoopNest<2>(shape, {dst_strides, src_strides});
  bring_contiguous_loop(nest_, dst_operand, 0);
  // A source that jumps along the columns makes a transposition, which needs its contiguous loop as the rows.
  if (const int64_t step = nest_.loops[0].strides[src_operand]; step < -1 || step > 1) {
    bring_contiguous_loop(nest_, src_operand, 1);
  }
  for (int level = 0; level < nest_.depth; ++level) {
    for (int64_t& stride : nest_.loops[level].strides) stride *= element_size;
  }
  const auto& columns = nest_.loops[0];
  const auto& rows = nest_.loops[1];
  plane_ = {.rows = rows.count,
            .columns = columns.count,
            .dst_row_step = rows.strides[dst_operand],
            .dst_step = columns.strides[dst_operand],
            .src_row_step = rows.strides[src_operand],
            .src_step = columns.strides[src_operand],
            .row_bytes = columns.count * element_size};
  copy_plane_ = choose_plane_copier(plane_, element_size);
}

void StridedCopy::copy_planes(std::byte* dst, const std::byte* src) const {
  nest_.for_each_outer(2, [&](const LoopNest<2>::Offsets& offsets) {
    copy_plane_(plane_, dst + offsets[dst_operand], src + offsets[src_operand]);
  });
}

}  // namespace tilelab::internal
