#pragma once

#include <tilelab/function.hpp>

namespace tilelab {

struct PadOptions {
  Scalar value{};
};

/// `pads` is a flat list, as in PyTorch, or (before, after) pairs for the trailing axes. A negative amount crops.
Value pad(const Value& input, DimList pads, const PadOptions& options = {});

struct FillPadOptions {
  Scalar value{};
};

/// Makes the slack part of the tensor, holding `value`.
Value fillpad(const Value& input, const FillPadOptions& options = {});

}  // namespace tilelab
