// Builders of the ops that run on the cube cores. They sum in fp32, or int8 in int32, and round once.
#pragma once

#include <optional>
#include <tilelab/function.hpp>

namespace tilelab {

struct MatmulOptions {
  /// Added along the result's last axis.
  std::optional<Value> bias{};
  bool transpose_a = false;
  bool transpose_b = false;
  /// The result's dtype. The default is the inputs' dtype, or int32 for int8 inputs.
  std::optional<DType> dtype{};
  /// Rounds fp32 inputs to 11 bits, for twice the rate.
  bool hf32 = false;
};

/// Multiplies the last two axes. The leading ones broadcast.
Value matmul(const Value& a, const Value& b, const MatmulOptions& options = {});

/// Each list has one entry for each axis of the window. An entry of `pads` is a (before, after) pair.
struct ConvOptions {
  /// One element for each filter.
  std::optional<Value> bias{};
  std::optional<DimList> strides{};
  std::optional<DimList> pads{};
  std::optional<DimList> dilations{};
  int64_t groups = 1;
  std::optional<DType> dtype{};
  bool hf32 = false;
};

/// `input` is [N, C, ...] with one or two more axes, and `weights` [M, C / groups, ...].
Value conv(const Value& input, const Value& weights, const ConvOptions& options = {});

/// The gradient of `conv` with respect to its input. `weights` is [C, M / groups, ...]. The pads crop the result, and
/// `output_pads` extends the end of each spatial axis.
Value conv_transpose(const Value& input, const Value& weights, const ConvOptions& options = {},
                     const std::optional<DimList>& output_pads = {});

struct AttentionOptions {
  /// The mask broadcasts to [B, H, S, T]. A bool mask says which keys count, and a float mask is added to the scores.
  std::optional<Value> mask{};
  /// Query i sees keys 0 to i.
  bool causal = false;
  /// The factor on the scores. The default is 1 / sqrt(D).
  std::optional<double> scale{};
};

/// As PyTorch's `scaled_dot_product_attention`. `q` is [B, H, S, D], and the head count of `k` and `v` divides H.
Value attention(const Value& q, const Value& k, const Value& v, const AttentionOptions& options = {});

}  // namespace tilelab
