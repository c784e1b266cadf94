// Cuts each axis of a kernel's grid wherever its tiles stop expanding alike. Each op's cuts are carried from its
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

/// Where the tiles of an op and its fused producers stop being alike, on one axis of the op's result or space.
struct Pattern {
  std::set<int64_t> cuts;
  std::set<std::pair<int64_t, int64_t>> irregular;
  /// Boxes are alike only if they lie a multiple of this apart.
  int64_t period = 1;

  /// Whether the pattern has a cut or an irregular range inside an axis of that length.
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

/// The segments of an axis of `extent` elements, in `tiles` tiles that are `step` long.
std::vector<Segment> segments_on(const Pattern& pattern, int64_t extent, int64_t step, int64_t tiles) {
  // At each boundary between tiles, how many irregular ranges open there, less those that close.
  std::map<int64_t, int> changes = {{0, 0}, {tiles, 0}};
  for (const int64_t at : pattern.cuts) {
    // A tile that a cut runs through is a class of its own.
    if (at > 0 && at < extent) changes.insert({{at / step, 0}, {ceil_div(at, step), 0}});
  }
  for (const auto& [from, to] : pattern.irregular) {
    if (from >= to) continue;
    ++changes[from / step];
    --changes[ceil_div(to, step)];
  }
  const int64_t period = pattern.period / std::gcd(pattern.period, step);
  std::vector<Segment> segments;
  int open_ranges = 0;
  for (auto here = changes.begin(), next = std::next(here); next != changes.end(); here = next++) {
    open_ranges += here->second;
    const int64_t count = next->first - here->first;
    const int64_t classes = segments.empty() ? 0 : segments.back().end_class();
    segments.push_back({here->first, count, open_ranges > 0 ? count : std::min(period, count), classes});
  }
  return segments;
}

/// Carries the pattern of one axis of a tensor over to the axis that it follows, which is `extent` long.
void carry_axis(Pattern& reader, int64_t extent, const Pattern& operand, const IndexMap::Axis& map) {
  // The reader's elements that touch a range of the operand. The range may end inside an element, and windows reach it
  // early.
  const auto around = [&](int64_t from, int64_t to) {
    const auto scaled = [&](int64_t at, int64_t reach) {
      return std::max<int64_t>(0, (checked_multiply(at, map.divisor) - map.shift - reach) * (map.scale < 0 ? -1 : 1));
    };
    const auto [low, high] = std::minmax({scaled(from, std::max<int64_t>(0, map.overlap)), scaled(to, 0)});
    return std::pair(std::min(extent, low / std::abs(map.scale)),
                     std::min(extent, ceil_div(high, std::abs(map.scale))));
  };
  for (const int64_t at : operand.cuts) {
    const auto [from, to] = around(at, at);
    for (const int64_t side : {from, to}) {
      if (side > 0 && side < extent) reader.cuts.insert(side);
    }
    if (to > from + 1) reader.irregular.emplace(from, to);
  }
  for (const auto& [from, to] : operand.irregular) reader.irregular.insert(around(from, to));
  const int64_t stride = checked_multiply(operand.period, map.divisor);
  reader.repeat_every(stride / std::gcd(stride, map.scale));
}

/// Adds the patterns of a tensor that follows `space` as `map` says.
void carry(Patterns& reader, const Shape& space, const Patterns& operand, const IndexMap& map) {
  for (int axis = 0; axis < map.rank(); ++axis) {
    const IndexMap::Axis entry = map.on(axis);
    if (entry.follows != IndexMap::fixed) carry_axis(reader[entry.follows], space[entry.follows], operand[axis], entry);
  }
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

/// The patterns on a node's space, for boxes inside `part`. `results` has the earlier members' patterns, by node.
Patterns space_patterns(const Node& node, const Box& part, const std::map<int, Patterns>& results) {
  const Operation& operation = *node.operation;
  const Shape& space = node.space();
  Patterns patterns;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (!operation.cuts.empty())
      patterns[axis] =
          own_pattern(operation.cuts_within ? operation.cuts_within(part, axis) : operation.cuts[axis], space[axis]);
    if (operation.access.empty() || operation.indexed_axes[axis]) patterns[axis].irregular.emplace(0, space[axis]);
  }
  for (std::size_t input = 0; input < operation.access.size(); ++input) {
    const auto fused = results.find(node.inputs[input]);
    Patterns own = fused != results.end() ? fused->second : Patterns();
    if (fused == results.end()) add_storage(own, node.input_types[input]);
    const Access& access = operation.access[input];
    for (int axis = 0; axis < access.rank(); ++axis) {
      const int64_t over = access.axes[axis];
      const int64_t extent = node.input_types[input].shape()[axis];
      // A producer's cuts can't be carried through a stepped range, which may read any part of it.
      if (over != Access::fixed && !operation.cuts.empty() && own[axis].divides(extent)) {
        for (const Cuts::SteppedRange& range : operation.cuts[over].stepped)
          patterns[over].irregular.emplace(range.from, range.to);
      }
      // Past its ends an operand is asked for less, or for nothing.
      if (access.one_box || operation.product) own[axis].cuts.insert({0, extent});
    }
    carry(patterns, space, own, access);
  }
  return patterns;
}

/// A box of a node's input that holds all that is loaded for `part` of its space.
Box loaded_for(const Node& node, std::size_t input, const Box& part) {
  const std::vector<Cuts>& cuts = node.operation->cuts;
  Access access = node.operation->access[input];
  for (int axis = 0; axis < access.rank() && !cuts.empty(); ++axis) {
    int64_t& over = access.axes[axis];
    if (over != Access::fixed && !(cuts[over].irregular.empty() && cuts[over].stepped.empty())) over = Access::fixed;
  }
  return access.box(part, node.input_types[input].shape());
}

/// By member, a box of its space that holds all that it is asked for by the tiles inside `part`.
std::vector<Box> asked_parts(const Group& group, const Box& part) {
  std::map<int, Box> results;
  const auto ask = [&](int node, const Box& box) {
    results[node] = hull(results.try_emplace(node, box).first->second, box);
  };
  std::vector<Box> parts(group.members.size(), part);
  for (auto index = std::ssize(group.members) - 1; index >= 0; --index) {
    const Node& node = *group.members[index].node;
    if (const auto& store = group.members[index].store) ask(node.id, store->box(part, node.type.shape()));
    if (&node != &group.root()) parts[index] = node.space_map().box(results.at(node.id), node.space());
    for (std::size_t input = 0; input < node.operation->access.size(); ++input)
      ask(node.inputs[input], loaded_for(node, input, parts[index]));
  }
  return parts;
}

}  // namespace

Segments segments_of(const Group& group, const TileGrid& grid, const Box& part) {
  const Shape& space = grid.space();
  const std::vector<Box> parts =
      group.has_local_cuts() ? asked_parts(group, part) : std::vector<Box>(group.members.size());
  std::map<int, Patterns> results;
  Patterns on_tiles;
  bool writes_slack = false;
  for (const Member& member : group.members) {
    const Node& node = *member.node;
    const Patterns on_space = space_patterns(node, parts[results.size()], results);
    carry(results[node.id], node.type.shape(), on_space, node.space_map());
    if (&member == &group.members.back()) carry(on_tiles, space, on_space, IndexMap::identity(space.rank()));
    if (!member.store) continue;
    Patterns stored = results[node.id];
    add_storage(stored, node.type);
    carry(on_tiles, space, stored, *member.store);
    writes_slack = writes_slack || (node.operation->slack_value && node.type.has_slack());
  }
  Segments segments;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t step = grid.tile()[axis];
    const int64_t last = (grid.counts()[axis] - 1) * step;
    if (writes_slack || space[axis] % step != 0) on_tiles[axis].cuts.insert(last);
    segments[axis] = segments_on(on_tiles[axis], space[axis], step, grid.counts()[axis]);
  }
  return segments;
}

}  // namespace tilelab::internal
