// Carries a use from an op's result to its inputs.
#include "lowering/use.hpp"

#include "support/arithmetic.hpp"

namespace tilelab::internal {

Use Use::whole(const Shape& space) {
  Use use{.axes = space};
  for (int axis = 0; axis < space.rank(); ++axis) {
    use.axes[axis] = axis;
    use.scale[axis] = 1;
    use.exact.set(axis);
    if (space[axis] == 1) use = use.with_whole(axis);
  }
  return use;
}

AxisSet Use::followed() const {
  AxisSet tile_axes;
  for (const int64_t axis : axes) {
    if (axis != Access::fixed) tile_axes.set(axis);
  }
  return tile_axes;
}

Use Use::with_whole(int axis) const {
  Use use = *this;
  use.axes[axis] = Access::fixed;
  use.exact.set(axis);
  use.scale[axis] = use.shift[axis] = 0;
  return use;
}

Use Use::through(const Access& access, const Shape& space, const Shape& input) const {
  Use use{.axes = Dims::filled(input.rank(), Access::fixed)};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto over = static_cast<int>(access.axes[axis]);
    if (over == Access::fixed) {
      use.exact[axis] = input[axis] == 1;
      continue;
    }
    const double step = real(entry_or(access.scale, axis, 1)) / real(entry_or(access.divisor, axis, 1));
    const double start = real(entry_or(access.shift, axis, 0)) / real(entry_or(access.divisor, axis, 1));
    use.axes[axis] = axes[over];
    use.exact[axis] = exact[over] && step == 1 && start == 0 && input[axis] == space[over];
    use.scale[axis] = step * scale[over];
    use.shift[axis] = step * shift[over] + start;
  }
  return use;
}

Use Use::before_reducing(AxisSet reduced, int rank) const {
  Use use{.axes = Dims::filled(rank, Access::fixed), .exact = reduced};
  for (int axis = 0, kept = 0; axis < rank; ++axis) {
    if (!reduced[axis]) {
      use.axes[axis] = axes[kept];
      use.exact[axis] = exact[kept];
      use.scale[axis] = scale[kept];
      use.shift[axis] = shift[kept];
    }
    if (!reduced[axis] || axes.rank() == rank) ++kept;
  }
  return use;
}

}  // namespace tilelab::internal
