// Cuts each axis of a kernel's grid wherever its tiles stop expanding alike. Each stage's cuts are carried from its
// producers to its readers, until they lie on the kernel's own space.
#include "lowering/segments.hpp"

#include <map>
#include <numeric>
#include <set>
#include <tilelab/error.hpp>

#include "support/arithmetic.hpp"
#include "tensor/boxes.hpp"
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
    period_ = std::min(std::lcm(period_, std::min(elements / std::gcd(elements, step_), max_tiles)), max_tiles);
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

/// Where a stage and all that it runs stop being alike, on one axis of its result or of the space that it covers.
struct Pattern {
  std::set<int64_t> cuts;
  std::set<std::pair<int64_t, int64_t>> irregular;
  /// Boxes are alike only if they lie a multiple of this apart.
  int64_t period = 1;

  /// Whether it has a cut or an irregular range inside an axis of that length.
  bool divides(int64_t extent) const {
    return !irregular.empty() || cuts.upper_bound(0) != cuts.lower_bound(std::max<int64_t>(1, extent));
  }

  void repeat_every(int64_t elements) {
    constexpr int64_t never = int64_t{1} << 40;
    const int64_t factor = elements / std::gcd(period, elements);
    period = factor >= never / period ? never : period * factor;
  }
};
using Patterns = std::array<Pattern, max_rank>;

/// Carries an operand's pattern on `axis` over to the axis of its reader that it follows, which is `extent` long.
void add_operand(Pattern& reader, int64_t extent, const Pattern& operand, int64_t operand_extent, const Access& access,
                 int axis) {
  const int64_t scale = entry_or(access.scale, axis, 1);
  const int64_t divisor = entry_or(access.divisor, axis, 1);
  // A cut may fall inside one of the reader's elements, which then lies between two.
  const auto around = [&](int64_t at) {
    const int64_t scaled = (checked_multiply(at, divisor) - entry_or(access.shift, axis, 0)) * (scale < 0 ? -1 : 1);
    const int64_t clamped = std::max<int64_t>(0, scaled);
    return std::pair(std::min(extent, clamped / std::abs(scale)), std::min(extent, ceil_div(clamped, std::abs(scale))));
  };
  const auto cut = [&](int64_t at) {
    for (const int64_t side : {around(at).first, around(at).second}) {
      if (side > 0 && side < extent) reader.cuts.insert(side);
    }
  };
  std::ranges::for_each(operand.cuts, cut);
  // Past its ends an operand is asked for less, or for nothing.
  if (access.one_box) std::ranges::for_each(std::array{int64_t{0}, operand_extent}, cut);
  for (const auto& [from, to] : operand.irregular)
    reader.irregular.emplace(std::min(around(from).first, around(to).first),
                             std::max(around(from).second, around(to).second));
  const int64_t stride = checked_multiply(operand.period, divisor);
  reader.repeat_every(stride / std::gcd(stride, scale));
}

/// What a tensor in global memory adds: in tile layout, bursts depend on where a box's columns start in a block.
void add_storage(Patterns& patterns, const TensorType& type) {
  if (type.layout() == Layout::tile) patterns[type.rank() - 1].repeat_every(layout_block);
}

Pattern own_pattern(const Cuts& cuts, int64_t extent) {
  Pattern pattern;
  const auto inside = [&](int64_t at) { return std::clamp<int64_t>(at, 0, extent); };
  for (const int64_t at : cuts.at) pattern.cuts.insert(inside(at));
  for (const auto [from, to] : cuts.irregular) {
    if (from < to) pattern.irregular.emplace(inside(from), inside(to));
  }
  for (const Cuts::SteppedRange& range : cuts.stepped) pattern.cuts.insert({inside(range.from), inside(range.to)});
  return pattern;
}

/// On the space that the stage covers, for boxes inside `part`. `results` has those of the stages before it.
Patterns space_patterns(const Stage& stage, const Box& part, const std::vector<Patterns>& results) {
  const Operation& operation = *stage.operation;
  const Shape& space = stage.space();
  Patterns patterns;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (operation.cuts_within) {
      patterns[axis] = own_pattern(operation.cuts_within(part, axis), space[axis]);
    } else if (!operation.cuts.empty()) {
      patterns[axis] = own_pattern(operation.cuts[axis], space[axis]);
    }
    if (operation.access.empty()) patterns[axis].irregular.emplace(0, space[axis]);
  }
  for (std::size_t input = 0; input < operation.access.size(); ++input) {
    const Operand& operand = stage.operands[input];
    Patterns own = operand.stage >= 0 ? results[operand.stage] : Patterns();
    if (operand.stage < 0) add_storage(own, operand.type);
    const Access& access = operation.access[input];
    for (int axis = 0; axis < operand.type.rank(); ++axis) {
      const auto over = static_cast<int>(access.axes[axis]);
      if (over == Access::fixed) continue;
      // A producer's cuts can't be carried through a stepped range, which may read any part of it.
      if (!operation.cuts.empty() && own[axis].divides(operand.type.shape()[axis])) {
        for (const Cuts::SteppedRange& range : operation.cuts[over].stepped)
          patterns[over].irregular.emplace(range.from, range.to);
      }
      add_operand(patterns[over], space[over], own[axis], operand.type.shape()[axis], access, axis);
    }
  }
  return patterns;
}

Patterns result_patterns(const Stage& stage, const Patterns& on_space) {
  const Operation& operation = *stage.operation;
  const AxisSet reduced = operation.reduction ? operation.reduction->axes : AxisSet();
  const Dims axes = axes_before_reducing(operation.result.rank(), stage.space().rank(), reduced);
  Patterns patterns;
  for (int axis = 0; axis < axes.rank(); ++axis) {
    if (!reduced[axes[axis]]) patterns[axis] = on_space[axes[axis]];
  }
  return patterns;
}

void add_pattern(Boundaries& boundaries, const Pattern& pattern) {
  for (const int64_t at : pattern.cuts) boundaries.cut(at);
  for (const auto& [from, to] : pattern.irregular) boundaries.make_irregular(from, to);
  boundaries.repeat_every(pattern.period);
}

/// A box of a stage's input that holds all that is loaded for `part` of its space.
Box loaded_for(const Stage& stage, std::size_t input, const Box& part) {
  const Operation& operation = *stage.operation;
  const Access& access = operation.access[input];
  Box box = Box::whole(stage.operands[input].type.shape());
  for (int axis = 0; axis < box.rank(); ++axis) {
    const auto over = static_cast<int>(access.axes[axis]);
    if (over == Access::fixed) continue;
    if (!operation.cuts.empty() && !(operation.cuts[over].irregular.empty() && operation.cuts[over].stepped.empty()))
      continue;
    const int64_t divisor = entry_or(access.divisor, axis, 1);
    const auto edge = [&](int64_t at) {
      const int64_t scaled = checked_multiply(entry_or(access.scale, axis, 1), at) + entry_or(access.shift, axis, 0);
      return std::clamp<int64_t>(scaled, 0, checked_multiply(box.shape[axis], divisor));
    };
    const auto [from, to] = std::minmax({edge(part.origin[over]), edge(part.end(over))});
    box = box.with(axis, from / divisor, ceil_div(to, divisor));
  }
  return box;
}

/// By stage, a box of its space that holds all that it is asked for by the tiles inside `part`.
std::vector<Box> asked_parts(const Group& group, const Box& part) {
  std::vector<std::optional<Box>> results(group.stages.size());
  const auto ask = [&](std::size_t stage, const Box& box) { results[stage] = hull(results[stage].value_or(box), box); };
  std::vector<Box> parts(group.stages.size(), part);
  for (auto index = std::ssize(group.stages) - 1; index >= 0; --index) {
    const Stage& stage = group.stages[index];
    const Operation& operation = *stage.operation;
    if (&stage != &group.root()) {
      if (stage.result >= 0) ask(index, stage.stored_under(part));
      Box asked = results[index].value_or(Box::whole(operation.result.shape()));
      for (int axis = 0; axis < asked.rank(); ++axis) {
        if (operation.whole_axes[axis]) asked = asked.with(axis, 0, operation.result.shape()[axis]);
      }
      parts[index] = operation.reduction ? terms_of(asked, stage.space(), operation.reduction->axes) : asked;
    }
    for (std::size_t input = 0; input < operation.access.size(); ++input) {
      if (stage.operands[input].stage >= 0) ask(stage.operands[input].stage, loaded_for(stage, input, parts[index]));
    }
  }
  return parts;
}

}  // namespace

Segments segments_of(const Group& group, const TileGrid& grid, const Box& part) {
  const Shape& space = grid.space();
  const bool writes_slack = std::ranges::any_of(group.stages, [](const Stage& stage) {
    return stage.result >= 0 && stage.operation->slack_value && stage.operation->result.has_slack();
  });
  std::array<Boundaries, max_rank> boundaries;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t step = grid.tile()[axis];
    boundaries[axis] = Boundaries(space[axis], step, grid.counts()[axis]);
    if (writes_slack || space[axis] % step != 0) boundaries[axis].cut((grid.counts()[axis] - 1) * step);
  }

  const std::vector<Box> parts =
      group.has_local_cuts() ? asked_parts(group, part) : std::vector<Box>(group.stages.size());
  std::vector<Patterns> results;
  results.reserve(group.stages.size());
  for (const Stage& stage : group.stages) {
    const Patterns on_space = space_patterns(stage, parts[results.size()], results);
    Patterns stored = results.emplace_back(result_patterns(stage, on_space));
    if (stage.result < 0) continue;
    add_storage(stored, stage.operation->result);
    const bool is_root = &stage == &group.root();
    const Dims axes =
        is_root ? axes_before_reducing(stage.operation->result.rank(), space.rank(), grid.reduced()) : stage.store_axes;
    for (int axis = 0; axis < axes.rank(); ++axis) {
      if (axes[axis] != Access::fixed) add_pattern(boundaries[axes[axis]], stored[axis]);
    }
    for (int axis = 0; is_root && axis < space.rank(); ++axis) add_pattern(boundaries[axis], on_space[axis]);
  }
  Segments segments;
  for (int axis = 0; axis < space.rank(); ++axis) segments[axis] = boundaries[axis].segments();
  return segments;
}

}  // namespace tilelab::internal
