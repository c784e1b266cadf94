// Builders of `pad` and `fillpad`.
#pragma once

#include <optional>
#include <tilelab/function.hpp>

namespace tilelab {

enum class PadMode : std::uint8_t { constant, reflect, symmetric, replicate, circular };

/// The order of a flat list of amounts. In every convention, pairs are (before, after) for the trailing axes.
enum class PadConvention : std::uint8_t {
  torch,  ///< (before, after) from the last axis backwards
  onnx,   ///< every before, then every after; every mode crops first, then pads
  tosa,   ///< (before, after) for every axis, first axis first; no amount may be negative
  pairs,  ///< refuses a flat list
};

struct PadOptions {
  PadMode mode = PadMode::constant;
  Scalar value{};
  PadConvention convention = PadConvention::torch;
  /// The axes that a flat `onnx` list is for.
  std::optional<DimList> axes{};
  /// For the trailing axes, how many `value`s go between neighbours before the amounts apply.
  std::optional<DimList> interior{};
  /// A tensor of one element, in place of `value`.
  std::optional<Value> value_from{};
};

/// `pads` is a flat list such as `{0, 1, 0, "h"}`, or pairs such as `{{1, 2}, {3, 4}}`. A negative amount crops.
Value pad(const Value& input, DimList pads, const PadOptions& options = {});

/// Pads or crops the end of the trailing axes, until they have `shape`.
Value pad_to(const Value& input, DimList shape, const PadOptions& options = {});

struct FillPadOptions {
  Scalar value{};
  /// The axes whose slack is filled. The default is every axis.
  std::optional<DimList> axes{};
  /// With one entry in `axes`, the valid length of that axis for each index of axis 0.
  std::optional<DimList> lengths{};
};

/// Fills the slack with `value`, and makes the slack part of the tensor.
Value fillpad(const Value& input, const FillPadOptions& options = {});

}  // namespace tilelab
