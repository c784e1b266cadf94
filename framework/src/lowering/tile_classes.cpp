// Sorts a kernel's tiles into classes that expand alike, and writes them as loops with a body for each class.
#include "lowering/tile_classes.hpp"

namespace tilelab::internal {
namespace {

class LevelBuilder {
 public:
  LevelBuilder(const Group& group, const TileGrid& grid, int64_t most)
      : group_(group), grid_(grid), most_(most), narrowings_left_(group.has_local_cuts() ? 1 << 14 : 0) {
    for (const int64_t axis : grid.order()) {
      if (grid.counts()[static_cast<int>(axis)] > 1) axes_.push_back(axis);
    }
  }

  /// Adds the statements for the levels from `depth` in, and returns how many classes they have. `segments` hold inside
  /// `part`. Stops early past `most_` classes.
  int64_t build(LoopNode& parent, int depth, const Box& part, const Segments& segments) {
    if (depth == axes_.rank()) {
      parent.add({LoopNode::Kind::tile});
      return 1;
    }
    const auto axis = static_cast<int>(axes_[depth]);
    const int64_t step = grid_.tile()[axis];
    const int64_t own = segments[axis].back().end_class();
    const bool narrows = own <= std::min(most_, narrowings_left_) && may_gain_below(depth, segments);
    if (narrows) narrowings_left_ -= own;
    // The statements for one tile of this axis.
    LoopNode slab{.axis = axis};
    int64_t below = narrows ? 0 : build(slab, depth + 1, part, segments);
    if (own * below > most_) return own * below;

    const bool has_accumulator = grid_.reduced()[axis] && (depth == 0 || !grid_.reduced()[axes_[depth - 1]]);
    if (has_accumulator) parent.add({LoopNode::Kind::ops});
    int64_t classes = 0;
    for (const auto& [first, count, period, first_class] : segments[axis]) {
      // A round has each of the segment's classes once, but the last round has only the classes before `tail`.
      LoopNode loop{.axis = axis, .count = ceil_div(count, period), .step = period * step};
      const int64_t tail = count % period;
      for (int64_t turn = 0, copies = 1; turn < period && classes <= most_; turn += copies) {
        if (turn > 0 && turn == tail) loop.add({LoopNode::Kind::stop});
        if (narrows) {
          // What holds for the first tile of a class holds for the others.
          const int64_t from = (first + turn) * step;
          const Box narrowed = part.with(axis, from, std::min(from + step, grid_.space()[axis]));
          slab = {.axis = axis};
          below = build(slab, depth + 1, narrowed, segments_of(group_, grid_, narrowed));
        } else {
          copies = (turn < tail ? tail : period) - turn;
        }
        add_slabs(loop.count > 1 ? loop : parent, slab, copies, loop.count > 1 && period == 1);
        classes += copies * below;
      }
      if (loop.count > 1) parent.add(std::move(loop));
    }
    if (has_accumulator) parent.add({LoopNode::Kind::ops});
    return classes;
  }

 private:
  /// A slab of several statements stays a loop of one round, unless it is a whole round of `loop`.
  static void add_slabs(LoopNode& loop, const LoopNode& slab, int64_t copies, bool is_whole_round) {
    for (LoopNode node : is_whole_round || slab.inner.size() == 1 ? std::span(slab.inner) : std::span(&slab, 1)) {
      node.copies *= copies;
      loop.add(std::move(node));
    }
  }

  /// One cut alone makes three classes: before it, across it and after it.
  bool may_gain_below(int depth, const Segments& segments) const {
    return std::any_of(axes_.begin() + depth + 1, axes_.end(),
                       [&](int64_t axis) { return segments[axis].back().end_class() > 4; });
  }

  const Group& group_;
  const TileGrid& grid_;
  /// The axis of each level, outermost first.
  Dims axes_;
  int64_t most_;
  /// A limit, so that memory doesn't grow with the number of tiles.
  int64_t narrowings_left_;
};

/// Visits each `tile` statement with the numbers of its first and last tile, given those of the loop's first tile.
void for_each_tile_statement(const LoopNode& loop, int64_t first, int64_t last,
                             const std::function<void(int64_t, int64_t)>& visit) {
  last += (loop.count - 1) * loop.tiles_a_round;
  for (const LoopNode& node : loop.inner) {
    if (node.kind == LoopNode::Kind::stop) last -= loop.tiles_a_round;
    for (int64_t copy = 0; node.tiles > 0 && copy < node.copies; ++copy, first += node.tiles, last += node.tiles)
      node.kind == LoopNode::Kind::tile ? visit(first, last) : for_each_tile_statement(node, first, last, visit);
  }
}

}  // namespace

std::optional<TileClasses> TileClasses::of(const Group& group, const TileGrid& grid, int64_t most) {
  TileClasses classes;
  const Box all = Box::whole(grid.space());
  classes.count_ = LevelBuilder(group, grid, most).build(classes.loops_, 0, all, segments_of(group, grid, all));
  return classes.count() <= most ? std::optional(std::move(classes)) : std::nullopt;
}

std::shared_ptr<const LoopTree> TileClasses::tree(const TileGrid& grid, int64_t most_kept_ops, bool may_split,
                                                  const std::function<const TileCode&(const Dims&)>& expand) const {
  auto tree = std::make_shared<LoopTree>(LoopTree{BodyStore(count_ == 1 ? INT64_MAX : most_kept_ops)});
  const int64_t together = grid.tiles_per_result();
  const auto origin = [&](int64_t tile) {
    return may_split ? std::nullopt : std::optional(grid.box(grid.index(tile)).origin);
  };
  // The code that finishes an accumulator goes after all classes that add to it. The last tile's class may not be the
  // last.
  TileCode finish;
  for_each_tile_statement(loops_, 0, 0, [&](int64_t first, int64_t last) {
    const TileCode& code = expand(grid.index(first));
    const auto end = static_cast<int>(code.ops.size());
    if (first == 0 && code.prologue_end > 0) {
      tree->root.add({LoopNode::Kind::ops});
      tree->bodies.append(code.part(0, code.prologue_end, std::nullopt));
    }
    if (together == 1) return tree->bodies.append(code.part(code.prologue_end, end, code.origin));
    if (first % together == 0) {
      if (first > 0) tree->bodies.append(finish);
      tree->bodies.append(code.part(code.prologue_end, code.body_begin, origin(first)));
    }
    tree->bodies.append(code.part(code.body_begin, code.body_end, code.origin));
    if ((last + 1) % together == 0) finish = code.part(code.body_end, end, origin(round_up(first + 1, together) - 1));
  });
  if (together > 1) tree->bodies.append(finish);
  for (const LoopNode& node : loops_.inner) tree->root.add(node);
  return tree;
}

}  // namespace tilelab::internal
