// What the references of products are made of.
#include "products/truth.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "accuracy.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A copy, so that Eigen's product is compiled for one layout only.
RowMajorMatrix row_major_copy(const PlainMatrix& matrix) {
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<const RowMajorMatrix, 0, Strides>(matrix.first, matrix.rows, matrix.columns,
                                                      {matrix.down, matrix.across});
}

}  // namespace

std::vector<double> doubles_of(const Tensor& tensor, bool magnitudes) {
  std::vector<double> numbers(volume(tensor.shape()));
  const auto read = [&](auto elements) {
    for (double& number : numbers)
      number = static_cast<double>(magnitudes ? std::abs(elements.next()) : elements.next());
  };
  is_float(tensor.dtype()) ? read(ElementReader<float>(tensor)) : read(ElementReader<int64_t>(tensor));
  return numbers;
}

void plain_product(const PlainMatrix& left, const PlainMatrix& right, double* result) {
  Eigen::Map<RowMajorMatrix>(result, left.rows, right.columns).noalias() = row_major_copy(left) * row_major_copy(right);
}

void describe_sums(Operation& operation, const Summing& summing, const TrueSums& sums, int64_t least_depth) {
  operation.computes = true;
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    const std::vector<double> all = sums(inputs, false);
    auto next = all.begin();
    const auto rectified = [&](auto number) { return summing.relu && number < 0 ? 0 : number; };
    if (is_float(summing.result)) return generate<float>(result, [&] { return rectified(*next++); });
    generate<int64_t>(result, [&] { return rectified(static_cast<std::int32_t>(static_cast<int64_t>(*next++))); });
  };
  if (!is_float(summing.result)) return;
  operation.error_bound = [=](std::span<const Tensor> inputs, int64_t depth) {
    const double lost = static_cast<double>(std::max(depth, least_depth) + 2) * 0x1p-24 + (summing.hf32 ? 0x1p-10 : 0);
    const std::vector<double> truths = sums(inputs, false);
    std::vector<double> bounds = sums(inputs, true);
    for (std::size_t index = 0; index < bounds.size(); ++index) {
      const double magnitude = bounds[index];
      const bool may_overflow = std::isfinite(magnitude) && magnitude > std::numeric_limits<float>::max();
      bounds[index] =
          may_overflow ? INFINITY : bound_after_rounding(truths[index], lost * magnitude + 1e-37, summing.result);
    }
    return bounds;
  };
}

}  // namespace tilelab
