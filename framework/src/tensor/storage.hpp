// Maps a tensor's indices and boxes to addresses and bursts, in either layout.
#pragma once

#include <algorithm>
#include <tilelab/tensor_type.hpp>

namespace tilelab::internal {

/// UB buffers start on multiples of this many bytes, on any machine.
inline constexpr int64_t buffer_alignment = 32;
/// The rows and columns of one block of tile layout.
inline constexpr int64_t layout_block = 32;

/// The runs of one transfer that are contiguous both in global memory and in the UB. Sizes are in bytes.
struct Bursts {
  int64_t count = 1;
  /// The length of each burst. In tile layout, where lengths may differ, the mean.
  int64_t length = 0;
  /// How many bursts follow each other at equal steps, and those steps.
  int64_t in_a_row = 1;
  int64_t global_step = 0;
  int64_t ub_step = 0;
  /// The bitwise or of all distances between bursts. With the first address, it tells their common alignment.
  int64_t spacing = 0;
  /// How many indices the scalar unit reads for the bursts.
  int64_t indices = 0;
  /// The bursts of one index must land before those of the next start, since equal indices would race.
  bool are_ordered = false;
};

/// Maps indices and boxes of a tensor to global memory, for execution and cost alike. No other code knows a layout.
class Storage {
 public:
  Storage() = default;
  explicit Storage(const TensorType& type);

  /// Whether an address is a sum of index times stride, so that equal boxes have equal bursts.
  bool is_linear() const { return !blocked_; }
  /// Whether `strides` hold for the whole tensor, as they also do in tile layout of one block across.
  bool has_strides() const { return !blocked_ || band_elements_ == layout_block * layout_block; }
  int element_size() const { return element_size_; }
  /// Strides in elements, which hold within each piece.
  const Dims& strides() const { return strides_; }
  /// The element's address, in bytes from the tensor's start.
  int64_t address(const Dims& index) const;
  /// The bursts of a non-empty box whose elements lie at `ub_strides` in the UB.
  Bursts bursts(const Box& box, const Dims& ub_strides) const;
  /// Equal for two origins if equally shaped boxes there have the same bursts.
  int64_t phase(const Dims& origin) const;
  /// Whether the box keeps its bursts as it moves (by whole blocks on the columns), and its offset in a line of
  /// `line_bytes` follows from the strides.
  bool has_fixed_cost(const Box& box, int64_t line_bytes) const;

  /// Cuts a non-empty box into pieces in which `strides` hold.
  template <typename Visit>
  void for_each_piece(const Box& box, const Visit& visit) const {
    if (!blocked_) return visit(box);
    const int rows = box.rank() - 2;
    const int columns = box.rank() - 1;
    for (int64_t row = box.origin[rows]; row < box.end(rows); row = block_end(row)) {
      const Box band = box.with(rows, row, std::min(block_end(row), box.end(rows)));
      for (int64_t column = box.origin[columns]; column < box.end(columns); column = block_end(column)) {
        visit(band.with(columns, column, std::min(block_end(column), box.end(columns))));
      }
    }
  }

  /// Copy a non-empty box between a tensor's storage and a strided array that starts at the box's origin.
  void read(const std::byte* storage, const Box& box, std::byte* array, const Dims& array_strides) const;
  void write(std::byte* storage, const Box& box, const std::byte* array, const Dims& array_strides) const;

 private:
  static int64_t block_end(int64_t index) { return (index / layout_block + 1) * layout_block; }
  Bursts linear_bursts(const Shape& shape, const Dims& ub_strides) const;
  int64_t array_offset(const Box& piece, const Box& box, const Dims& array_strides) const;

  Dims strides_;
  int64_t band_elements_ = 0;  // in one row of blocks
  int element_size_ = 1;
  bool blocked_ = false;
};

/// Whether the two types put the same row-major sequence of logical elements at the same addresses.
bool same_storage_order(const TensorType& from, const TensorType& to);

}  // namespace tilelab::internal
