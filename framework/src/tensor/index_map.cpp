// Applies, composes and inverts index maps.
#include <numeric>
#include <tilelab/error.hpp>
#include <tilelab/index_map.hpp>

#include "support/arithmetic.hpp"

namespace tilelab {

IndexMap IndexMap::aligned(const Shape& input, const Shape& space) {
  IndexMap map{.one_box = true};
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int over = axis + space.rank() - input.rank();
    map.axes.push_back(over >= 0 && input[axis] == space[over] ? over : fixed);
  }
  return map;
}

bool broadcasts_to(const Shape& input, const Shape& space) {
  const IndexMap map = IndexMap::aligned(input, space);
  const auto fits = [](int64_t extent, int64_t over) { return extent == 1 || over != IndexMap::fixed; };
  return input.rank() <= space.rank() && std::ranges::equal(input, map.axes, fits);
}

IndexMap IndexMap::identity(int rank, AxisSet whole) {
  IndexMap map;
  for (int axis = 0; axis < rank; ++axis) map.push_back({.follows = whole[axis] ? int{fixed} : axis, .exact = true});
  return map;
}

IndexMap::Axis IndexMap::on(int axis) const {
  const auto entry = [axis](const Dims& list, int64_t usual) { return list.rank() > 0 ? list[axis] : usual; };
  return {static_cast<int>(axes[axis]),
          entry(shift, 0),
          entry(scale, 1),
          entry(divisor, 1),
          entry(overlap, 0),
          exact[axis]};
}

void IndexMap::push_back(const Axis& axis) {
  axes.push_back(axis.follows);
  shift.push_back(axis.shift);
  scale.push_back(axis.scale);
  divisor.push_back(axis.divisor);
  overlap.push_back(axis.overlap);
  exact[rank() - 1] = axis.exact;
}

AxisSet IndexMap::followed() const {
  AxisSet tile_axes;
  for (const int64_t axis : axes) {
    if (axis != fixed) tile_axes.set(axis);
  }
  return tile_axes;
}

Box IndexMap::box(const Box& tile, const Shape& shape) const {
  Box box = Box::whole(shape);
  for (int axis = 0; axis < rank(); ++axis) {
    const Axis map = on(axis);
    if (map.follows == fixed) continue;
    const auto edge = [&](int64_t at) { return checked_add(checked_multiply(map.scale, at), map.shift); };
    const auto [low, high] = std::minmax({edge(tile.origin[map.follows]), edge(tile.end(map.follows))});
    const int64_t to = internal::ceil_div(std::max<int64_t>(0, checked_add(high, map.overlap)), map.divisor);
    box.origin[axis] = std::clamp<int64_t>(low / map.divisor, 0, shape[axis]);
    box.shape[axis] = std::clamp(to, box.origin[axis], shape[axis]) - box.origin[axis];
  }
  return box;
}

IndexMap IndexMap::then(const IndexMap& next) const {
  IndexMap both;
  for (int axis = 0; axis < next.rank(); ++axis) {
    const Axis second = next.on(axis);
    const Axis first = second.follows == fixed ? Axis{.exact = true} : on(second.follows);
    const auto carried = [&](int64_t of_first, int64_t of_second) {
      return checked_add(checked_multiply(second.scale, of_first), checked_multiply(of_second, first.divisor));
    };
    const int64_t new_scale = first.follows == fixed ? 0 : checked_multiply(first.scale, second.scale);
    const int64_t new_divisor = checked_multiply(first.divisor, second.divisor);
    const int64_t common = std::gcd(new_scale, new_divisor);
    // A negative scale turns the first box's upper edge into the lower one.
    const bool mirrors = second.scale < 0;
    both.push_back({.follows = first.follows,
                    .shift = carried(first.shift + (mirrors ? first.overlap : 0), second.shift) / common,
                    .scale = first.follows == fixed ? 1 : new_scale / common,
                    .divisor = new_divisor / common,
                    .overlap = carried(mirrors ? -first.overlap : first.overlap, second.overlap) / common,
                    .exact = first.exact && second.exact});
  }
  return both;
}

IndexMap IndexMap::inverse(int tile_rank) const {
  IndexMap back;
  for (int over = 0; over < tile_rank; ++over) {
    const auto axis = static_cast<int>(std::ranges::find(axes, over) - axes.begin());
    back.push_back(axis == rank() ? Axis{.exact = true}
                                  : Axis{axis, 0, on(axis).divisor, on(axis).scale, 0, exact[axis]});
  }
  return back;
}

}  // namespace tilelab
