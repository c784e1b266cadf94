// What a reader of a stream keeps for each class of tiles.
#pragma once

#include "program/stream.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

/// The global address of a transfer's box in each tile that shares its code. Only for linear storage.
class MovingAddress {
 public:
  MovingAddress() = default;
  MovingAddress(const Storage& storage, const Box& box, const OffsetMap& offset_map)
      : base_(storage.address(box.origin)) {
    for (int axis = 0; axis < box.rank(); ++axis) {
      if (offset_map[axis].entry == zero_entry) continue;
      moves_[count_] = offset_map[axis];
      moves_[count_++].scale *= storage.strides()[axis] * storage.element_size();
    }
  }

  int64_t first(const TileRun& run) const {
    int64_t address = base_;
    for (int move = 0; move < count_; ++move) address += moves_[move].of(run.offset[moves_[move].entry]);
    return address;
  }

  int64_t stride(const TileRun& run) const {
    int64_t bytes = 0;
    for (int move = 0; move < count_; ++move) bytes += moves_[move].entry == run.axis ? moves_[move].of(run.stride) : 0;
    return bytes;
  }

 private:
  int64_t base_ = 0;
  /// Of the axes that move, in bytes.
  OffsetMap moves_{};
  int count_ = 0;
};

/// What a reader derived from each code of a stream. Transient codes take turns in one entry.
template <typename Derived>
class CodeCache {
 public:
  explicit CodeCache(const MicroOpStream& stream) : entries_(stream.codes() + 1) {}

  /// `derive(entry)` overwrites an entry that isn't that of the run's code.
  template <typename Derive>
  Derived& find(const TileRun& run, const Derive& derive) {
    Entry& entry = entries_[run.code_id + 1];
    if (!entry.ready) derive(entry.derived);
    entry.ready = run.code_id >= 0;
    return entry.derived;
  }

  template <typename Visit>
  void for_each(const Visit& visit) {
    for (Entry& entry : entries_) visit(entry.derived);
  }

 private:
  struct Entry {
    bool ready = false;
    Derived derived;
  };
  std::vector<Entry> entries_;
};

}  // namespace tilelab::internal
