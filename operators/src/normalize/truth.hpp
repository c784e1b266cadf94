// Softmax and the norms by their definitions, in doubles.
#pragma once

#include <functional>
#include <tilelab/tensor.hpp>

namespace tilelab {

struct TrueElement {
  double value;
  /// The error allowed in a result before it is rounded. Infinite where a sum may overflow fp32.
  double error;
};

/// Gives the result's elements one by one, in row-major order.
using Truth = std::function<TrueElement()>;

Truth true_softmax(const Tensor& input, const Dims& axes);
/// `inputs` are x, and perhaps a weight and a bias.
Truth true_norm(std::span<const Tensor> inputs, const Dims& axes, bool centers, double epsilon);

}  // namespace tilelab
