// Softmax and the norms by their definitions, in doubles.
#include "normalize/truth.hpp"

#include <limits>
#include <utility>

#include "accuracy.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// Reads a tensor's elements in order, each with the number of its row.
class RowReader {
 public:
  RowReader(const Tensor& input, const Dims& axes) : numbers_(input), shape_(input.shape()), kept_(shape_) {
    for (const int64_t axis : axes) kept_[static_cast<int>(axis)] = 1;
    strides_ = dense_strides(kept_);
    for (const int64_t axis : axes) strides_[static_cast<int>(axis)] = 0;
    index_ = Dims::filled(shape_.rank(), 0);
  }

  std::pair<double, int64_t> next() {
    const int64_t row = row_;
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      row_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) break;
      row_ -= strides_[axis] * std::exchange(index_[axis], 0);
    }
    return {numbers_.next(), row};
  }

  /// For each row, its elements folded by `fold(total, x, row)`.
  template <typename Fold>
  std::vector<double> folded(double identity, const Fold& fold) const {
    std::vector<double> totals(volume(kept_), identity);
    RowReader reader = *this;
    for (int64_t left = volume(shape_); left > 0; --left) {
      const auto [x, row] = reader.next();
      totals[row] = fold(totals[row], x, row);
    }
    return totals;
  }

 private:
  ElementReader<float> numbers_;
  Shape shape_;
  Shape kept_;
  Dims strides_;
  Dims index_;
  int64_t row_ = 0;
};

}  // namespace

Truth true_softmax(const Tensor& input, const Dims& axes) {
  RowReader rows(input, axes);
  const auto tops = rows.folded(-INFINITY, [](double top, double x, int64_t) { return std::max(top, x); });
  const auto sums = rows.folded(0, [&](double sum, double x, int64_t row) { return sum + std::exp(x - tops[row]); });
  return [=]() mutable {
    const auto [x, row] = rows.next();
    const double value = std::exp(x - tops[row]) / sums[row];
    return TrueElement{value, usual_error(value)};
  };
}

Truth true_norm(std::span<const Tensor> inputs, const Dims& axes, bool centers, double epsilon) {
  RowReader rows(inputs[0], axes);
  const auto sums = rows.folded(0, [&](double sum, double x, int64_t) { return centers ? sum + x : 0; });
  const auto sizes = rows.folded(0, [&](double sum, double x, int64_t) { return centers ? sum + std::abs(x) : 0; });
  const double length = static_cast<double>(volume(inputs[0].shape())) / static_cast<double>(sums.size());
  const auto squares = rows.folded(
      0, [&](double sum, double x, int64_t row) { return sum + (x - sums[row] / length) * (x - sums[row] / length); });
  std::vector<ElementReader<float>> factors;
  for (const Tensor& factor : inputs.subspan(1)) factors.emplace_back(broadcast(factor, inputs[0].shape()));
  return [=]() mutable {
    const auto [x, row] = rows.next();
    const double weight = factors.empty() ? 1 : factors[0].next();
    const double weighted = (x - sums[row] / length) / std::sqrt(squares[row] / length + epsilon) * weight;
    const double value = factors.size() > 1 ? weighted + factors[1].next() : weighted;
    const double peak = std::max({sizes[row], squares[row], std::abs(weighted)});
    const bool may_overflow = std::isfinite(peak) && peak > 0.99 * std::numeric_limits<float>::max();
    return TrueElement{value, may_overflow ? INFINITY : usual_error(value) + 1e-4 * std::max(1.0, std::abs(weight))};
  };
}

}  // namespace tilelab
