// Sorts a kernel's tiles into classes that expand alike, and writes them as loops with a body for each class.
//
// Each axis that has several tiles is a level of loops. Under most classes the next level is the same. Under a ragged
// mask it differs, and the classes add up where they would otherwise multiply:
//
//   batch 0, length 40:   [ data ][ data ][ edge ][ fill ]    classes 0, 0, 1, 2
//   batch 1, length 20:   [ data ][ edge ][ fill ][ fill ]    classes 3, 4, 5, 5
#pragma once

#include "lowering/segments.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

class TileClasses {
 public:
  /// Nothing if there are more than `most` classes.
  static std::optional<TileClasses> of(const Group& group, const TileGrid& grid, int64_t most = INT64_MAX);

  int64_t count() const { return count_; }

  /// The loops with their bodies, which are cut from the code that `expand` gives for the index of each class's first
  /// tile. With `may_split`, the parts of a reduction begin and finish in no fixed tile.
  std::shared_ptr<const LoopTree> tree(const TileGrid& grid, int64_t most_kept_ops, bool may_split,
                                       const std::function<const TileCode&(const Dims&)>& expand) const;

 private:
  LoopNode loops_;
  int64_t count_ = 0;
};

}  // namespace tilelab::internal
