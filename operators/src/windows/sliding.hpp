// The geometry of a window that slides over the trailing axes of an input.
#pragma once

#include <string_view>
#include <tilelab/operator.hpp>
#include <vector>

namespace tilelab {

/// How a window slides along one axis. The defaults describe an axis that the window leaves alone.
struct Slide {
  /// The input's extent.
  int64_t length = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
  /// The result's extent.
  int64_t places = length;

  /// The extent from the first tap to the last, inclusive.
  int64_t span() const { return (taps - 1) * dilation + 1; }
  /// The input's index under the first tap. It is negative in the pad.
  int64_t start(int64_t place) const { return place * stride - before; }
  /// The elements of `source` under one tap, at the window's first `count` places along `axis`.
  View under_tap(const View& source, int axis, int64_t tap, int64_t count) const {
    View view = source.slice(axis, tap * dilation, count);
    view.strides[axis] *= stride;
    return view;
  }
};

struct Sliding {
  /// One for each axis of the input.
  std::vector<Slide> axes;

  Shape result_shape() const;
  /// How the input follows a tile of the result.
  Access access() const;
  /// The box that the windows of `tile` cover, in input coordinates. It may stick out into the pads.
  Box reach(const Box& tile) const;
  /// Loads the tile's `reach` from the first input, with `pad` in the pads.
  View load(Tile& tile, DType dtype, Bits pad) const;
};

/// The attributes `strides`, `pads` and `dilations`. `usual_strides` says in words what the strides are by default.
std::vector<AttributeSchema> sliding_schemas(std::string_view usual_strides);

/// Reads the attributes of `sliding_schemas` for a window over the shape `input`. An error in the window itself is
/// keyed by `window_key`. With `ceil_mode`, a last window may run over the end if it starts before the trailing pad.
Sliding read_sliding(const Call& call, const Shape& input, const std::vector<int64_t>& window,
                     std::string_view window_key, const std::vector<int64_t>& usual_strides, bool ceil_mode);

/// The attribute `key`, which has an entry of at least `least` for each of the window's axes, or else `usual`.
std::vector<int64_t> read_steps(const Call& call, const std::string& key, const std::vector<int64_t>& usual,
                                int64_t least = 1);

/// The (before, after) pads of each of the window's axes. Frameworks disagree on the order of a flat list, so one is
/// accepted only for a window of one axis.
std::vector<int64_t> read_window_pads(const Call& call, std::size_t axes);

}  // namespace tilelab
