// Finds the tiles that expand alike, so that one of each class is expanded.
#include "lowering/tile_classes.hpp"

#include <map>
#include <numeric>

#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// The boundaries between classes on one axis, in tiles.
class Boundaries {
 public:
  Boundaries() = default;
  Boundaries(int64_t size, int64_t step, int64_t tiles) : size_(size), step_(step), changes_{{0, 0}, {tiles, 0}} {}

  /// A tile that a cut runs through is a class of its own.
  void cut(int64_t at) {
    if (at <= 0 || at >= size_) return;
    changes_.try_emplace(at / step_, 0);
    changes_.try_emplace(ceil_div(at, step_), 0);
  }

  void make_irregular(int64_t from, int64_t to) {
    from = std::max<int64_t>(from, 0);
    to = std::min(to, size_);
    if (from >= to) return;
    ++changes_[from / step_];
    --changes_[ceil_div(to, step_)];
  }

  /// Tiles are alike only if they lie a multiple of `elements` apart.
  void repeat_every(int64_t elements) {
    period_ = std::min(std::lcm(period_, elements / std::gcd(elements, step_)), max_tiles);
  }

  std::vector<Segment> segments() const {
    std::vector<Segment> result;
    int64_t classes = 0;
    int open_ranges = 0;
    for (auto here = changes_.begin(), next = std::next(here); next != changes_.end(); here = next++) {
      open_ranges += here->second;
      const int64_t count = next->first - here->first;
      const Segment segment{here->first, count, open_ranges > 0 ? count : std::min(period_, count), classes};
      classes += segment.period;
      result.push_back(segment);
    }
    return result;
  }

 private:
  int64_t size_ = 0;
  int64_t step_ = 1;
  int64_t period_ = 1;
  /// At each boundary, how many irregular ranges open there, less those that close.
  std::map<int64_t, int> changes_;
};

/// How the producer's axes follow the kernel's tile, given how its consumer's do.
Access compose(const Access& consumer, const Access& own) {
  Access result{own.axes, true, Dims::filled(own.axes.rank(), 0)};
  for (int axis = 0; axis < own.axes.rank(); ++axis) {
    if (own.axes[axis] == Access::fixed) continue;
    const auto through = static_cast<int>(own.axes[axis]);
    result.axes[axis] = consumer.axes[through];
    result.shift[axis] = consumer.shift[through] + (own.shift.rank() > 0 ? own.shift[axis] : 0);
  }
  return result;
}

void add_stage_cuts(const Stage& stage, const Access& follows, std::array<Boundaries, max_rank>& boundaries) {
  const Operation& operation = *stage.operation;
  for (int axis = 0; axis < follows.axes.rank(); ++axis) {
    if (follows.axes[axis] == Access::fixed) continue;
    Boundaries& target = boundaries[follows.axes[axis]];
    const int64_t shift = follows.shift[axis];
    if (operation.access.empty()) target.make_irregular(0, INT64_MAX);
    // Past its own ends a producer is asked for less, or for nothing.
    target.cut(-shift);
    target.cut(stage.space()[axis] - shift);
    if (operation.cuts.empty()) continue;
    const auto placed = [&](int64_t at) { return std::clamp<int64_t>(at, 0, stage.space()[axis]) - shift; };
    for (const int64_t at : operation.cuts[axis].at) target.cut(placed(at));
    for (const Cuts::Range& range : operation.cuts[axis].irregular)
      target.make_irregular(placed(range.from), placed(range.to));
  }
}

}  // namespace

std::array<std::vector<Segment>, max_rank> segments_of(const Group& group, const TileGrid& grid) {
  const Shape& space = grid.space();
  const Operation& root = *group.root().operation;
  const bool writes_slack = root.slack_value && root.result.has_slack();
  std::array<Boundaries, max_rank> boundaries;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t step = grid.tile()[axis];
    boundaries[axis] = Boundaries(space[axis], step, grid.counts()[axis]);
    if (writes_slack || space[axis] % step != 0) boundaries[axis].cut((grid.counts()[axis] - 1) * step);
  }
  // In tile layout, a transfer's bursts depend on where its columns start in a block.
  int columns = space.rank() - 1;
  while (columns > 0 && grid.reduced()[columns]) --columns;
  if (root.result.layout() == Layout::tile) boundaries[columns].repeat_every(layout_block);

  std::vector<Access> follows(group.stages.size());
  follows.back() = Access::aligned(space, space);
  follows.back().shift = Dims::filled(space.rank(), 0);
  for (auto index = std::ssize(group.stages) - 1; index >= 0; --index) {
    const Stage& stage = group.stages[index];
    add_stage_cuts(stage, follows[index], boundaries);
    for (std::size_t input = 0; input < stage.operands.size(); ++input) {
      if (stage.operation->access.empty()) break;
      const Operand& operand = stage.operands[input];
      const Access moves = compose(follows[index], stage.operation->access[input]);
      if (operand.stage >= 0) {
        follows[operand.stage] = moves;
      } else if (operand.type.layout() == Layout::tile && moves.axes[operand.type.rank() - 1] != Access::fixed) {
        boundaries[moves.axes[operand.type.rank() - 1]].repeat_every(layout_block);
      }
    }
  }

  std::array<std::vector<Segment>, max_rank> segments;
  for (int axis = 0; axis < space.rank(); ++axis) segments[axis] = boundaries[axis].segments();
  return segments;
}

const Segment* segment_at(const std::vector<Segment>& segments, int64_t index) {
  return &*std::prev(std::ranges::upper_bound(segments, index, {}, &Segment::first));
}

}  // namespace tilelab::internal
