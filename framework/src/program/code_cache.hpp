// What a reader of a kernel keeps for each body.
#pragma once

#include <tilelab/schedule.hpp>

#include "program/loop_tree.hpp"

namespace tilelab::internal {

/// What a reader derived from each body of a kernel. Packed bodies take turns in one entry.
template <typename Derived>
class CodeCache {
 public:
  explicit CodeCache(const KernelLoops& loops) : entries_(loops.tree->bodies.kept() + 1) {}

  /// The entry for the run's code. Unless it is cached, `derive(entry)` overwrites the entry first.
  template <typename Derive>
  Derived& find(const TileRun& run, const Derive& derive) {
    Entry& entry = entries_[run.code_id + 1];
    if (!entry.ready) derive(entry.derived);
    entry.ready = run.code_id >= 0;
    return entry.derived;
  }

  /// Null unless the entry has been derived.
  Derived* known(int code_id) { return entries_[code_id + 1].ready ? &entries_[code_id + 1].derived : nullptr; }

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
