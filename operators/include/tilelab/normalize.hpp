// Builders of softmax and the norms. They take floats, work in fp32 and round once.
#pragma once

#include <tilelab/function.hpp>

namespace tilelab {

/// `axis` has no default, so that a program's own `softmax(x)` stays unambiguous.
Value softmax(const Value& input, int axis);

struct NormOptions {
  /// The axes to normalize over. The default is the last axis.
  std::optional<DimList> axes{};
  double epsilon = 1e-5;
  /// The weight and the bias broadcast to the input. Only `layer_norm` takes a bias, and only with a weight.
  std::optional<Value> weight{};
  std::optional<Value> bias{};
};

Value layer_norm(const Value& input, const NormOptions& options = {});
Value rms_norm(const Value& input, const NormOptions& options = {});

}  // namespace tilelab
