// Writes a tiling's classes as a tree of loops.
#pragma once

#include "lowering/tile_classes.hpp"

namespace tilelab::internal {

/// Takes the code of each class in the order of their ids, and cuts it into the tree's bodies.
class TiledLoops {
 public:
  /// With `may_split`, the parts of a reduction may begin and finish in any tile.
  TiledLoops(const TileGrid& grid, const TileClasses& classes, int64_t most_kept_ops, bool may_split);

  void add(const TileClasses::Members& members, const TileCode& code);
  std::shared_ptr<const LoopTree> finish();

 private:
  void add_level(LoopNode& parent, const ClassLevel& level, int depth) const;
  void add_segment(LoopNode& parent, const ClassLevel& level, int depth, const Segment& segment) const;

  const TileGrid& grid_;
  const TileClasses& classes_;
  bool may_split_;
  std::shared_ptr<LoopTree> tree_;
  /// What finishes the accumulator that is open. It follows all the classes that add to that one.
  TileCode finish_;
};

}  // namespace tilelab::internal
