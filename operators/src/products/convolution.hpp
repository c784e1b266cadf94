// What a call of `conv` means, and its two ways to run.
#pragma once

#include "products/summing.hpp"
#include "windows/sliding.hpp"

namespace tilelab {

struct Convolution {
  int64_t batch = 0;
  int64_t groups = 1;
  /// The channels and the filters of one group.
  int64_t channels = 0;
  int64_t filters = 0;
  /// A 1-D convolution has an image that is one row high.
  Slide height{};
  Slide width{};
  Summing summing{};

  int64_t taps() const { return height.taps * width.taps; }
  int64_t lanes() const { return fractal_columns(summing.operands); }
  /// C1 of the input, and C1 of the result, whose blocks are 16 wide in any dtype.
  int64_t channel_blocks() const { return std::max<int64_t>(1, steps_over(channels, lanes())); }
  int64_t filter_blocks() const { return steps_over(filters, fractal_rows); }
  Shape blocked_result() const { return {batch, groups, filter_blocks(), height.places, width.places, fractal_rows}; }
  int64_t macs() const {
    return checked_multiply(volume({batch, groups, filters, height.places, width.places}),
                            checked_multiply(channels, taps()));
  }
};

/// Runs on the cube cores. It takes x [N, G, C1, H, W, C0], weights [G, filters, C1 * taps * C0] and perhaps a bias [G,
/// filters], and gives `blocked_result`. Each pad must be shorter than the window's span.
Operation blocked_convolution(const Convolution& conv);

/// Runs on the vector cores, for groups of one channel and one filter, which would fill a 256th of each fractal. It
/// takes the inputs of `conv` unchanged.
Operation depthwise_convolution(const Convolution& conv, const Sliding& sliding, const TensorType& result);

}  // namespace tilelab
