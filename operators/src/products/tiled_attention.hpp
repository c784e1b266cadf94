// Attention in one kernel, with a running softmax, so that no whole matrix of scores exists.
#pragma once

#include <optional>
#include <span>
#include <tilelab/operation.hpp>

namespace tilelab {

/// The inputs are q [B, G, R, S, D], k [B, G, T, D], v [B, G, T, E], and perhaps a mask that broadcasts to the scores
/// [B, G, R, S, T]. R heads of q share each head of k and v.
struct Attention {
  Shape queries;
  int64_t keys = 0;
  /// E, the length of each value vector.
  int64_t value_size = 0;
  DType dtype = DType::fp32;
  double scale = 1;
  bool causal = false;
  std::optional<TensorType> mask{};

  int64_t rows() const { return queries[3]; }
  int64_t key_size() const { return queries[4]; }
  Shape result() const { return queries.with(4, value_size); }
};

inline constexpr int mask_input = 3;

Operation tiled_attention(const Attention& attention);

/// Each element of the result in doubles, and the error allowed in that element before it is rounded.
struct TrueAttention {
  std::vector<double> values;
  std::vector<double> errors;
};

/// No term passes through more than `depth` additions. A `depth` of 0 skips the error bounds.
TrueAttention true_attention(const Attention& attention, std::span<const Tensor> inputs, int64_t depth);

}  // namespace tilelab
