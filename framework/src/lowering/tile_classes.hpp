// Sorts a kernel's tiles into classes that expand alike, so that one tile of each is expanded.
//
// The classes form a tree, with a level for each axis that has several tiles. Under most classes the next level is the
// same. Under a ragged mask it differs, and the classes add up where they would otherwise multiply:
//
//   batch 0, length 40:   [ data ][ data ][ edge ][ fill ]    classes 0, 0, 1, 2
//   batch 1, length 20:   [ data ][ edge ][ fill ][ fill ]    classes 3, 4, 5, 5
#pragma once

#include <functional>

#include "lowering/segments.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

/// The classes on one axis, among the tiles that share their class on each axis further out.
struct ClassLevel {
  /// Empty under the last axis.
  std::vector<Segment> segments{};
  /// The next level: one for all classes of this axis, or one for each.
  std::vector<ClassLevel> inner{};
  /// With one for each, what `classes_before` returns.
  std::vector<int64_t> starts{};
  /// Of the whole tree from here down.
  int64_t classes = 1;

  const ClassLevel& under(int64_t axis_class) const { return inner[starts.empty() ? 0 : axis_class]; }
  /// How many of `classes` lie under the classes of this axis before that one.
  int64_t classes_before(int64_t axis_class) const {
    return starts.empty() ? axis_class * inner[0].classes : starts[axis_class];
  }
  /// The segment that holds tile `index` of the axis.
  const Segment* segment_at(int64_t index) const;
};

class TileClasses {
 public:
  /// The tiles of a class: the first one's index, how many there are on each axis, and how many tiles apart.
  struct Members {
    int64_t id = 0;
    Dims first;
    Dims counts;
    Dims periods;
  };

  /// Nothing if there are more than `most`.
  static std::optional<TileClasses> of(const Group& group, const TileGrid& grid, int64_t most = INT64_MAX);

  int64_t count() const { return top_.classes; }
  /// The axis of each level, outermost first.
  const Dims& axes() const { return axes_; }
  const ClassLevel& top() const { return top_; }

  /// In the order of their ids.
  void for_each(const std::function<void(const Members&)>& visit) const;

  /// Tells which tiles the walk meets before the one at `index`: each call of `visit(first, end, share)` stands for
  /// that share of the tiles of each class with an id from `first` up to `end`.
  template <typename Visit>
  void for_each_share_before(const Dims& index, const Visit& visit) const {
    const ClassLevel* level = &top_;
    int64_t id = 0;
    double share = 1;
    for (const int64_t axis : axes_) {
      const auto passed = [&](int64_t from, int64_t to, double part) {
        if (from < to && part > 0)
          visit(id + level->classes_before(from), id + level->classes_before(to), share * part);
      };
      const auto& [first, count, period, first_class] = *level->segment_at(index[static_cast<int>(axis)]);
      const int64_t inside = index[static_cast<int>(axis)] - first;
      const int64_t residue = inside % period;
      // The classes before `longer` have one tile more than the others, and those before `residue` one more behind
      // them.
      const int64_t longer = count % period;
      const auto members = [&, rounds = count / period](int64_t of) { return real(rounds + (of < longer ? 1 : 0)); };
      const std::array edges = {int64_t{0}, std::min(residue, longer), std::max(residue, longer), period};
      passed(0, first_class, 1);
      for (std::size_t edge = 0; edge + 1 < edges.size(); ++edge) {
        passed(first_class + edges[edge], first_class + edges[edge + 1],
               real(inside / period + (edges[edge] < residue ? 1 : 0)) / members(edges[edge]));
      }
      share /= members(residue);
      id += level->classes_before(first_class + residue);
      level = &level->under(first_class + residue);
    }
  }

 private:
  int rank_ = 0;
  Dims axes_;
  ClassLevel top_;
};

}  // namespace tilelab::internal
