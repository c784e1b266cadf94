#pragma once

#include <tilelab/internal/storage.hpp>
#include <tilelab/internal/stream.hpp>

namespace tilelab::internal {

/// The global address of a transfer's box in each tile that shares its code. Only for linear storage.
class MovingAddress {
 public:
  MovingAddress() = default;
  MovingAddress(const Storage& storage, const Box& box, const Motion& motion) : base_(storage.address(box.origin)) {
    for (int axis = 0; axis < box.rank(); ++axis)
      per_move_[motion[axis]] += storage.strides()[axis] * storage.element_size();
  }

  int64_t first(const TileRun& run) const {
    int64_t address = base_;
    for (int move = 0; move < no_move; ++move) address += per_move_[move] * run.moves[move];
    return address;
  }
  int64_t step(const TileRun& run) const { return per_move_[run.axis] * run.step; }

 private:
  int64_t base_ = 0;
  Moves per_move_{};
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
