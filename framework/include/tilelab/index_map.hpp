// How a box of a tensor follows a tile.
#pragma once

#include <bitset>
#include <tilelab/dims.hpp>

namespace tilelab {

using AxisSet = std::bitset<max_rank>;

/// On each axis of the tensor, an edge of the tile at t lies at (`scale` * t + `shift`) / `divisor`. The lists have one
/// entry for each axis of the tensor. All but `axes` may be left empty, and then have the defaults of `Axis`.
struct IndexMap {
  static constexpr int64_t fixed = -1;

  /// The axis of the tile that the box moves with, or `fixed`.
  Dims axes{};
  /// All that an operator loads lies in `box` (in an irregular or stepped range, anywhere). It may load that box in
  /// parts. Only with this can the input's producer be fused.
  bool one_box = false;
  Dims shift{};
  /// A scale may be negative.
  Dims scale{};
  Dims divisor{};
  /// How much further the box's upper edge lies, before the division. For windows, this is their span less their
  /// stride.
  Dims overlap{};
  /// The framework sets this: the axes on which the box is just the tile's or, if they are fixed, the whole axis.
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

  /// The one box under the tile, with NumPy broadcasting from `input` to `space`.
  static IndexMap aligned(const Shape& input, const Shape& space);
  /// The tile itself, with the axes in `whole` fixed.
  static IndexMap identity(int rank, AxisSet whole = {});

  int rank() const { return axes.rank(); }
  Axis on(int axis) const;
  void push_back(const Axis& axis);
  /// The axes of the tile that the box moves with.
  AxisSet followed() const;
  bool is_exact() const { return static_cast<int>(exact.count()) == rank(); }

  /// The box for `tile`, rounded outwards and cut off at the ends of a tensor of `shape`. Fixed axes are whole.
  Box box(const Box& tile, const Shape& shape) const;
  /// The map of a tensor that follows this map's tensor as `next` says.
  IndexMap then(const IndexMap& next) const;
  /// How a tile of rank `tile_rank` follows the box, for a map with positive scales and no shift.
  IndexMap inverse(int tile_rank) const;

  friend bool operator==(const IndexMap&, const IndexMap&) = default;
};

/// Whether NumPy's broadcasting can repeat `input` to `space`.
bool broadcasts_to(const Shape& input, const Shape& space);

}  // namespace tilelab
