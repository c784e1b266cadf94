// Reads a pad's amounts in each convention.
#pragma once

#include <tilelab/operator.hpp>
#include <tilelab/pad.hpp>

namespace tilelab {

/// What a call of `pad` means, whichever convention it was written in.
struct Padding {
  Dims before;
  Dims after;
  PadMode mode = PadMode::constant;
  /// The mode reads only what a crop left of an axis.
  bool crops_first = false;
  Bits value = 0;
  /// From one input element to the next in the result: 1 more than `interior`.
  Dims spacing{};
  /// The input's shape with its gaps, to which the amounts apply.
  Shape spread{};
};

/// Throws `Error` for amounts that are malformed, or that this input and mode can't take.
Padding read_padding(const Call& call);

}  // namespace tilelab
