// Maps a tensor's indices and boxes to addresses and bursts, in either layout.
#include "tensor/storage.hpp"

#include "support/arithmetic.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t layout_block_elements = layout_block * layout_block;

int64_t blocks_touched(const Box& box, int axis) {
  return (box.end(axis) - 1) / layout_block - box.origin[axis] / layout_block + 1;
}

/// Calls `run(copy, piece)` for each piece. Most pieces have the shape of the one before, and reuse its plan.
template <typename Run>
void copy_pieces(const Storage& storage, const Box& box, const Dims& dst_strides, const Dims& src_strides,
                 const Run& run) {
  if (storage.is_linear()) return run(StridedCopy(box.shape, dst_strides, src_strides, storage.element_size()), box);
  StridedCopy copy;
  Shape planned;
  storage.for_each_piece(box, [&](const Box& piece) {
    if (piece.shape != planned) {
      planned = piece.shape;
      copy = StridedCopy(planned, dst_strides, src_strides, storage.element_size());
    }
    run(copy, piece);
  });
}

/// The number of blocks across alone decides how tile layout rearranges row-major storage. One block rearranges
/// nothing.
int64_t blocks_across(const TensorType& type) {
  return type.layout() == Layout::tile ? type.padded_shape()[type.rank() - 1] / layout_block : 1;
}

}  // namespace

Storage::Storage(const TensorType& type)
    : strides_(dense_strides(type.padded_shape())),
      element_size_(size_of(type.dtype())),
      blocked_(type.layout() == Layout::tile) {
  if (!blocked_) return;
  band_elements_ = blocks_across(type) * layout_block_elements;
  strides_[type.rank() - 2] = layout_block;
}

int64_t Storage::address(const Dims& index) const {
  const int linear_axes = strides_.rank() - (blocked_ ? 2 : 0);
  int64_t element = 0;
  for (int axis = 0; axis < linear_axes; ++axis) element += index[axis] * strides_[axis];
  if (blocked_) {
    element += index[linear_axes] / layout_block * band_elements_ +
               index[linear_axes + 1] / layout_block * layout_block_elements + phase(index);
  }
  return element * element_size_;
}

int64_t Storage::phase(const Dims& origin) const {
  if (!blocked_) return 0;
  return origin[origin.rank() - 2] % layout_block * layout_block + origin[origin.rank() - 1] % layout_block;
}

bool Storage::has_fixed_cost(const Box& box, int64_t line_bytes) const {
  if (has_strides()) return true;
  // Only rows that fill one block join into bursts, and those end with each band.
  const int columns = box.rank() - 1;
  const bool joins_rows =
      box.shape[columns] == layout_block && blocks_touched(box, columns) == 1 && box.shape[columns - 1] > 1;
  return !joins_rows && line_bytes <= layout_block_elements * element_size_;
}

Bursts Storage::linear_bursts(const Shape& shape, const Dims& ub_strides) const {
  const LoopNest<2> nest(shape, {strides_, ub_strides});
  const bool has_runs = nest.loops[0].strides == LoopNest<2>::Offsets{1, 1};
  const int first = has_runs ? 1 : 0;
  Bursts bursts{.length = (has_runs ? nest.loops[0].count : 1) * element_size_};
  for (int level = nest.depth - 1; level >= first; --level) {
    const auto& [count, strides] = nest.loops[level];
    bursts = {bursts.count * count,
              bursts.length,
              count,
              strides[0] * element_size_,
              strides[1] * element_size_,
              bursts.spacing | strides[0] * element_size_};
  }
  return bursts;
}

Bursts Storage::bursts(const Box& box, const Dims& ub_strides) const {
  if (has_strides()) return linear_bursts(box.shape, ub_strides);
  // The strides hold within a block, so the bursts of one block's columns in one band stand for the others.
  const int rows = box.rank() - 2;
  const int columns = box.rank() - 1;
  const int64_t bands = blocks_touched(box, rows);
  const int64_t blocks = blocks_touched(box, columns);
  const int64_t width = std::min(box.shape[columns], blocks > 1 ? layout_block - 1 : layout_block);
  Bursts bursts = linear_bursts(box.shape.with(columns, width), ub_strides);
  const int64_t elements = volume(box.shape);
  if (bursts.length > width * element_size_) {
    bursts.count = elements / (box.shape[rows] * width) * bands;
  } else {
    bursts.count = bursts.length == element_size_ && width > 1 ? elements : elements / box.shape[columns] * blocks;
  }
  bursts.length = elements * element_size_ / bursts.count;
  return bursts;
}

int64_t Storage::array_offset(const Box& piece, const Box& box, const Dims& array_strides) const {
  int64_t element = 0;
  for (int axis = 0; axis < box.rank(); ++axis)
    element += (piece.origin[axis] - box.origin[axis]) * array_strides[axis];
  return element * element_size_;
}

void Storage::read(const std::byte* storage, const Box& box, std::byte* array, const Dims& array_strides) const {
  copy_pieces(*this, box, array_strides, strides_, [&](const StridedCopy& copy, const Box& piece) {
    copy(array + array_offset(piece, box, array_strides), storage + address(piece.origin));
  });
}

void Storage::write(std::byte* storage, const Box& box, const std::byte* array, const Dims& array_strides) const {
  copy_pieces(*this, box, strides_, array_strides, [&](const StridedCopy& copy, const Box& piece) {
    copy(storage + address(piece.origin), array + array_offset(piece, box, array_strides));
  });
}

bool same_storage_order(const TensorType& from, const TensorType& to) {
  const int64_t elements = volume(from.shape());
  if (elements != volume(to.shape()) || size_of(from.dtype()) != size_of(to.dtype()) || to.bytes() > from.bytes()) {
    return false;
  }
  if (elements == 0) return true;
  // With the same rearrangement into blocks, it is enough that the two would agree in row-major storage.
  const LoopNest<1> left(from.shape(), {dense_strides(from.padded_shape())});
  const LoopNest<1> right(to.shape(), {dense_strides(to.padded_shape())});
  const auto same_loop = [](const auto& one, const auto& other) {
    return one.count == other.count && one.strides == other.strides;
  };
  return blocks_across(from) == blocks_across(to) &&
         std::equal(left.loops.begin(), left.loops.end(), right.loops.begin(), same_loop);
}

}  // namespace tilelab::internal
