// Follows a transfer's address through the tiles of a class.
#pragma once

#include "program/tile_code.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

/// The global address of a transfer's box in each tile that shares its code. In tile layout the address is only as
/// exact as `Storage::has_fixed_cost` needs: it differs from the true address by a multiple of a block's bytes.
class MovingAddress {
 public:
  MovingAddress() = default;
  MovingAddress(const Storage& storage, const Box& box, const OffsetMap& offset_map)
      : base_(storage.address(box.origin)) {
    for (int axis = 0; axis < box.rank(); ++axis) {
      // A class's boxes lie whole blocks apart on the columns.
      if (offset_map[axis].entry == zero_entry || (!storage.is_linear() && axis == box.rank() - 1)) continue;
      moves_[count_] = offset_map[axis];
      moves_[count_++].scale *= storage.strides()[axis] * storage.element_size();
    }
  }

  int64_t at(const TileOffset& offset) const {
    int64_t address = base_;
    for (int move = 0; move < count_; ++move) address += moves_[move].of(offset[moves_[move].entry]);
    return address;
  }

  /// The bytes between the boxes of tiles whose offsets are `distance` apart on `entry`.
  int64_t stride(int entry, int64_t distance) const {
    int64_t bytes = 0;
    for (int move = 0; move < count_; ++move) bytes += moves_[move].entry == entry ? moves_[move].of(distance) : 0;
    return bytes;
  }

 private:
  int64_t base_ = 0;
  /// The offsets of the axes that move, scaled to bytes.
  OffsetMap moves_{};
  int count_ = 0;
};

}  // namespace tilelab::internal
