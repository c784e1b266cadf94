// How a box of a tensor follows a tile.
#pragma once

#include <bitset>
#include <tilelab/dims.hpp>

namespace tilelab {

using AxisSet = std::bitset<max_rank>;

/// Maps a tile to a box of a tensor. On each axis of the tensor, the tile's edge t maps to (`scale` * t + `shift`) /
/// `divisor`. Each list has one entry per axis of the tensor. Any list but `axes` may be empty, and then takes the
/// default from `Axis`.
struct IndexMap {
  static constexpr int64_t fixed = -1;

  /// The axis of the tile that the box moves with, or `fixed`.
  Dims axes{};
  /// Promises that the operator loads only from `box()`, whole or in parts. Tiles in an irregular or stepped range may
  /// load from anywhere. Fusing the input's producer requires this promise.
  bool one_box = false;
  Dims shift{};
  /// A scale may be negative.
  Dims scale{};
  Dims divisor{};
  /// Added to the box's upper edge before the division. For a sliding window, the span minus the stride.
  Dims overlap{};
  /// Set by the framework: the axes on which the box equals the tile or, on a fixed axis, covers the whole axis.
  AxisSet exact{};

  /// One entry of each list.
  struct Axis {
    int follows = fixed;
    int64_t shift = 0;
    int64_t scale = 1;
    int64_t divisor = 1;
    int64_t overlap = 0;
    bool exact = false;
  };

  /// The `one_box` map of an input that NumPy's rule broadcasts from shape `input` to `space`.
  static IndexMap aligned(const Shape& input, const Shape& space);
  /// The map whose box is the tile itself, except that the axes in `whole` are fixed.
  static IndexMap identity(int rank, AxisSet whole = {});

  int rank() const { return axes.rank(); }
  Axis on(int axis) const;
  void push_back(const Axis& axis);
  /// The axes of the tile that the box moves with.
  AxisSet followed() const;
  bool is_exact() const { return static_cast<int>(exact.count()) == rank(); }

  /// The box for `tile`, rounded outwards and cut off at the ends of a tensor of `shape`. Fixed axes are whole.
  Box box(const Box& tile, const Shape& shape) const;
  /// Composes two maps: this map from the tile to a tensor, then `next` from that tensor to another.
  IndexMap then(const IndexMap& next) const;
  /// How a tile of rank `tile_rank` follows the box, for a map with positive scales and no shift.
  IndexMap inverse(int tile_rank) const;

  friend bool operator==(const IndexMap&, const IndexMap&) = default;
};

/// Whether NumPy's broadcasting can repeat `input` to `space`.
bool broadcasts_to(const Shape& input, const Shape& space);

}  // namespace tilelab
