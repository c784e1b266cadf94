// The reference of `attention`: a plain softmax of whole rows of scores, in doubles.
#include <cmath>
#include <numeric>

#include "plain_loops.hpp"
#include "products/tiled_attention.hpp"
#include "products/truth.hpp"

namespace tilelab {
namespace {

/// Works on a few queries of one head at a time, so that the host never holds a whole matrix of scores.
class AttentionTruth {
 public:
  AttentionTruth(const Attention& attention, std::span<const Tensor> inputs, int64_t depth)
      : attention_(attention), keys_(attention.keys), wants_errors_(depth > 0) {
    for (int input = 0; input < mask_input; ++input) {
      numbers_[input] = doubles_of(inputs[input]);
      if (wants_errors_) magnitudes_[input] = doubles_of(inputs[input], true);
    }
    if (attention.mask) mask_ = doubles_of(inputs[mask_input]);
    const double rounding = attention.dtype == DType::fp32 ? 0 : attention.dtype == DType::fp16 ? 0x1p-11 : 0x1p-8;
    lost_ = rounding + static_cast<double>(8 * depth + 16) * 0x1p-24;
  }

  void add_rows(const Dims& first, int64_t rows, TrueAttention& truth) const {
    const int64_t head = first[0] * attention_.queries[1] + first[1];
    const int64_t query = (head * attention_.queries[2] + first[2]) * attention_.rows() + first[3];
    const int64_t size = attention_.key_size();
    const int64_t width = attention_.value_size;
    const auto scores_of = [&](const Operands& operands) {
      std::vector<double> scores(rows * keys_);
      plain_product({operands[0].data() + query * size, rows, size},
                    PlainMatrix{operands[1].data() + head * keys_ * size, keys_, size}.transposed(), scores.data());
      return scores;
    };
    std::vector<double> weights = scores_of(numbers_);
    std::vector<double> errors = wants_errors_ ? scores_of(magnitudes_) : weights;
    for (int64_t row = 0; row < rows; ++row)
      soften(first.with(3, first[3] + row), std::span(weights).subspan(row * keys_, keys_),
             std::span(errors).subspan(row * keys_, keys_));
    plain_product({weights.data(), rows, keys_}, {numbers_[2].data() + head * keys_ * width, keys_, width},
                  &truth.values[query * width]);
    if (!wants_errors_) return;
    plain_product({errors.data(), rows, keys_}, {magnitudes_[2].data() + head * keys_ * width, keys_, width},
                  &truth.errors[query * width]);
    for (int64_t row = 0; row < rows; ++row) {
      // The weights' errors also enter the sum that divides the row.
      const double of_sum = std::accumulate(errors.begin() + row * keys_, errors.begin() + (row + 1) * keys_, 0.0);
      for (int64_t at = (query + row) * width; at < (query + row + 1) * width; ++at)
        truth.errors[at] += of_sum * std::abs(truth.values[at]);
    }
  }

 private:
  using Operands = std::array<std::vector<double>, mask_input>;

  /// One query's softmax, in place. `weights` comes in as the dot products, and leaves summing to 1. `errors` comes in
  /// as the summed magnitudes of each product's terms, and leaves as each weight's error bound.
  void soften(const Dims& index, std::span<double> weights, std::span<double> errors) const {
    const double* mask = mask_.data();
    const Shape shape = attention_.mask ? attention_.mask->shape() : Shape::filled(5, 1);
    for (int axis = 0; axis < 4 && attention_.mask; ++axis)
      mask += shape[axis] == 1 ? 0 : index[axis] * dense_strides(shape)[axis];
    const bool selects = attention_.mask && attention_.mask->dtype() == DType::boolean;
    double largest = -INFINITY;
    for (int64_t key = 0; key < keys_; ++key) {
      const double masking = attention_.mask ? mask[shape[4] == 1 ? 0 : key] : 0;
      const bool is_hidden = (attention_.causal && key > index[3]) || (selects && masking == 0);
      weights[key] = is_hidden ? -INFINITY : weights[key] * attention_.scale + (selects ? 0 : masking);
      largest = std::max(largest, weights[key]);
    }
    double sum = 0;
    for (int64_t key = 0; key < keys_; ++key) {
      const double slip =
          static_cast<double>(attention_.key_size() + 4) * 0x1p-24 * errors[key] * std::abs(attention_.scale) +
          0x1p-22 * (std::abs(weights[key]) + std::abs(largest));
      weights[key] = weights[key] == -INFINITY ? 0 : std::exp(weights[key] - largest);
      // A power too small for fp16 is lost whole.
      errors[key] = (weights[key] == 0 ? 0 : weights[key] * (std::expm1(slip) + lost_)) +
                    (attention_.dtype == DType::fp16 ? 0x1p-25 : 1e-37);
      sum += weights[key];
    }
    for (int64_t key = 0; key < keys_; ++key) {
      weights[key] /= sum == 0 ? 1 : sum;
      errors[key] /= sum == 0 ? 1 : sum;
    }
  }

  const Attention& attention_;
  int64_t keys_;
  bool wants_errors_;
  Operands numbers_;
  Operands magnitudes_;
  std::vector<double> mask_;
  /// The relative error of a weight from being rounded and summed.
  double lost_ = 0;
};

}  // namespace

TrueAttention true_attention(const Attention& attention, std::span<const Tensor> inputs, int64_t depth) {
  constexpr int64_t rows_at_once = 256;
  const AttentionTruth truth(attention, inputs, depth);
  TrueAttention all{std::vector<double>(volume(attention.result())),
                    std::vector<double>(depth > 0 ? volume(attention.result()) : 0)};
  const Shape& queries = attention.queries;
  for_each_index({queries[0], queries[1], queries[2], steps_over(attention.rows(), rows_at_once)}, [&](Dims first) {
    first[3] *= rows_at_once;
    truth.add_rows(first, std::min(rows_at_once, attention.rows() - first[3]), all);
  });
  return all;
}

}  // namespace tilelab
