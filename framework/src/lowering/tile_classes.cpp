// Sorts a kernel's tiles into classes that expand alike, so that one tile of each is expanded.
#include "lowering/tile_classes.hpp"

namespace tilelab::internal {
namespace {

class LevelBuilder {
 public:
  LevelBuilder(const Group& group, const TileGrid& grid, const Dims& axes, int64_t most)
      : group_(group), grid_(grid), axes_(axes), most_(most), narrowings_left_(group.has_local_cuts() ? 1 << 14 : 0) {}

  /// `segments` hold inside `part`. It leaves off once the level has more than `most_` classes.
  ClassLevel build(int depth, const Box& part, const Segments& segments) {
    if (depth == axes_.rank()) return {};
    const auto axis = static_cast<int>(axes_[depth]);
    ClassLevel level{.segments = segments[axis]};
    const int64_t own = level.segments.back().end_class();
    if (own > std::min(most_, narrowings_left_) || !may_gain_below(depth, segments)) {
      level.classes = own * level.inner.emplace_back(build(depth + 1, part, segments)).classes;
      return level;
    }
    narrowings_left_ -= own;
    level.starts = {0};
    for (const Segment& segment : level.segments) {
      for (int64_t first = segment.first; first < segment.first + segment.period && level.classes <= most_; ++first) {
        // What holds for the first tile of a class holds for the others.
        const int64_t step = grid_.tile()[axis];
        const Box narrowed = part.with(axis, first * step, std::min((first + 1) * step, grid_.space()[axis]));
        level.inner.push_back(build(depth + 1, narrowed, segments_of(group_, grid_, narrowed)));
        level.classes = level.starts.emplace_back(level.starts.back() + level.inner.back().classes);
      }
    }
    return level;
  }

 private:
  /// One cut alone makes three classes: before it, across it and after it.
  bool may_gain_below(int depth, const Segments& segments) const {
    return std::any_of(axes_.begin() + depth + 1, axes_.end(),
                       [&](int64_t axis) { return segments[axis].back().end_class() > 4; });
  }

  const Group& group_;
  const TileGrid& grid_;
  const Dims& axes_;
  int64_t most_;
  /// A limit, so that memory doesn't grow with the number of tiles.
  int64_t narrowings_left_;
};

void visit_level(const ClassLevel& level, std::span<const int64_t> axes, TileClasses::Members& members,
                 const std::function<void(const TileClasses::Members&)>& visit) {
  if (axes.empty()) {
    visit(members);
    ++members.id;
    return;
  }
  const auto axis = static_cast<int>(axes.front());
  for (const Segment& segment : level.segments) {
    for (int64_t residue = 0; residue < segment.period; ++residue) {
      members.first[axis] = segment.first + residue;
      members.counts[axis] = ceil_div(segment.count - residue, segment.period);
      members.periods[axis] = segment.period;
      visit_level(level.under(segment.first_class + residue), axes.subspan(1), members, visit);
    }
  }
}

}  // namespace

const Segment* ClassLevel::segment_at(int64_t index) const {
  return &*std::prev(std::ranges::upper_bound(segments, index, {}, &Segment::first));
}

std::optional<TileClasses> TileClasses::of(const Group& group, const TileGrid& grid, int64_t most) {
  TileClasses classes;
  classes.rank_ = grid.space().rank();
  for (const int64_t axis : grid.order()) {
    if (grid.counts()[static_cast<int>(axis)] > 1) classes.axes_.push_back(axis);
  }
  const Box all = Box::whole(grid.space());
  classes.top_ = LevelBuilder(group, grid, classes.axes_, most).build(0, all, segments_of(group, grid, all));
  return classes.count() <= most ? std::optional(std::move(classes)) : std::nullopt;
}

void TileClasses::for_each(const std::function<void(const Members&)>& visit) const {
  Members members{0, Dims::filled(rank_, 0), Dims::filled(rank_, 1), Dims::filled(rank_, 1)};
  visit_level(top_, {axes_.begin(), axes_.end()}, members, visit);
}

}  // namespace tilelab::internal
