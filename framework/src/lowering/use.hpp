// How a tensor inside a kernel follows the kernel's tile, along one path of readers from the kernel's last op.
#pragma once

#include <array>
#include <tilelab/operation.hpp>

namespace tilelab::internal {

/// An entry of `Access::shift`, `scale` or `divisor`, which may be left empty.
inline int64_t entry_or(const Dims& dims, int axis, int64_t usual) { return dims.rank() > 0 ? dims[axis] : usual; }

struct Use {
  /// For each axis of the tensor, the axis of the tile that it moves with, or `Access::fixed`.
  Dims axes{};
  /// The axes on which it is asked for just the tile or, if they are fixed, for all of it.
  AxisSet exact{};
  /// An edge of the tile at t lies at `scale` * t + `shift`. These only tell uses apart.
  std::array<double, max_rank> scale{};
  std::array<double, max_rank> shift{};

  /// Of the space that the tiles cover.
  static Use whole(const Shape& space);

  bool is_exact() const { return static_cast<int>(exact.count()) == axes.rank(); }
  /// The axes of the tile that it moves with.
  AxisSet followed() const;
  /// The use of an input of shape `input`, by an op that covers `space` under this use.
  Use through(const Access& access, const Shape& space, const Shape& input) const;
  /// From a reduction's result to its input.
  Use before_reducing(AxisSet reduced, int rank) const;
  /// With all of `axis` asked for.
  Use with_whole(int axis) const;

  friend bool operator==(const Use&, const Use&) = default;
};

}  // namespace tilelab::internal
