// What a reader of a stream keeps for each class of tiles.
#pragma once

#include <tilelab/schedule.hpp>

#include "program/stream.hpp"

namespace tilelab::internal {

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
