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

 private:
  int rank_ = 0;
  Dims axes_;
  ClassLevel top_;
};

}  // namespace tilelab::internal
