// Writes a tiling's classes as a tree of loops.
#include "lowering/tiled_loops.hpp"

namespace tilelab::internal {
namespace {

TileCode part_of(const TileCode& code, int64_t from, int64_t to, const std::optional<Dims>& origin) {
  return {{code.ops.begin() + from, code.ops.begin() + to},
          {code.offset_maps.begin() + from, code.offset_maps.begin() + to},
          origin};
}

}  // namespace

TiledLoops::TiledLoops(const TileGrid& grid, const TileClasses& classes, int64_t most_kept_ops, bool may_split)
    : grid_(grid),
      classes_(classes),
      may_split_(may_split),
      tree_(std::make_shared<LoopTree>(LoopTree{BodyStore(classes.count() == 1 ? INT64_MAX : most_kept_ops)})) {}

void TiledLoops::add(const TileClasses::Members& members, const TileCode& code) {
  BodyStore& bodies = tree_->bodies;
  if (members.id == 0 && code.prologue_end > 0) {
    tree_->root.add({LoopNode::Kind::ops});
    bodies.append(part_of(code, 0, code.prologue_end, std::nullopt));
  }
  if (grid_.tiles_per_result() == 1)
    return bodies.append(part_of(code, code.prologue_end, std::ssize(code.ops), code.origin));

  bool begins = true;
  bool finishes = true;
  Dims last = grid_.box(members.first).origin;
  for (int axis = 0; axis < last.rank(); ++axis) {
    if (!grid_.reduced()[axis]) continue;
    const int64_t last_member = members.first[axis] + (members.counts[axis] - 1) * members.periods[axis];
    last[axis] = last_member * grid_.tile()[axis];
    begins = begins && members.first[axis] == 0;
    finishes = finishes && last_member == grid_.counts()[axis] - 1;
  }
  if (begins && members.id > 0) bodies.append(finish_);
  if (begins) bodies.append(part_of(code, code.prologue_end, code.body_begin, may_split_ ? std::nullopt : code.origin));
  bodies.append(part_of(code, code.body_begin, code.body_end, code.origin));
  if (finishes)
    finish_ = part_of(code, code.body_end, std::ssize(code.ops), may_split_ ? std::nullopt : std::optional(last));
}

std::shared_ptr<const LoopTree> TiledLoops::finish() {
  if (grid_.tiles_per_result() > 1) tree_->bodies.append(finish_);
  add_level(tree_->root, classes_.top(), 0);
  return tree_;
}

void TiledLoops::add_level(LoopNode& parent, const ClassLevel& level, int depth) const {
  const Dims& axes = classes_.axes();
  if (depth == axes.rank()) return parent.add({LoopNode::Kind::tile});
  const bool has_accumulator = grid_.reduced()[axes[depth]] && (depth == 0 || !grid_.reduced()[axes[depth - 1]]);
  if (has_accumulator) parent.add({LoopNode::Kind::ops});
  for (const Segment& segment : level.segments) add_segment(parent, level, depth, segment);
  if (has_accumulator) parent.add({LoopNode::Kind::ops});
}

/// A round of the segment's loop has each of its classes once.
void TiledLoops::add_segment(LoopNode& parent, const ClassLevel& level, int depth, const Segment& segment) const {
  const auto axis = static_cast<int>(classes_.axes()[depth]);
  LoopNode loop{
      .axis = axis, .count = ceil_div(segment.count, segment.period), .step = segment.period * grid_.tile()[axis]};
  if (loop.count > 1 && segment.period == 1) {
    add_level(loop, level.under(segment.first_class), depth + 1);
  } else {
    for (int64_t turn = 0; turn < segment.period; ++turn) {
      if (turn > 0 && turn == segment.count % segment.period) loop.add({LoopNode::Kind::stop});
      LoopNode once{.axis = axis};
      add_level(once, level.under(segment.first_class + turn), depth + 1);
      (loop.count > 1 ? loop : parent).add(std::move(once.inner.size() == 1 ? once.inner[0] : once));
    }
  }
  if (loop.count > 1) parent.add(std::move(loop));
}

}  // namespace tilelab::internal
