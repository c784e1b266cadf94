// Builders of the ops that run on the cube cores. They sum in fp32, or int8 in int32, and round once.
#pragma once

#include <optional>
#include <tilelab/function.hpp>

namespace tilelab {

struct MatmulOptions {
  /// Along the last axis.
  std::optional<Value> bias{};
  bool transpose_a = false;
  bool transpose_b = false;
  /// That of the inputs by default, and int32 for int8.
  std::optional<DType> dtype{};
  /// Rounds fp32 inputs to 11 bits, for twice the rate.
  bool hf32 = false;
};

/// Multiplies the last two axes. The leading ones broadcast.
Value matmul(const Value& a, const Value& b, const MatmulOptions& options = {});

/// Each list has an entry for each axis of the window, and `pads` a pair.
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

/// The gradient of `conv` by its input. `weights` is [C, M / groups, ...], the pads crop the result, and `output_pads`
/// lengthens it at the end.
Value conv_transpose(const Value& input, const Value& weights, const ConvOptions& options = {},
                     const std::optional<DimList>& output_pads = {});

struct AttentionOptions {
  /// It broadcasts to [B, H, S, T]. A bool says which keys count, and a float is added to the scores.
  std::optional<Value> mask{};
  /// Query i sees keys 0 to i.
  bool causal = false;
  /// 1 over the square root of D by default.
  std::optional<double> scale{};
};

/// As PyTorch's `scaled_dot_product_attention`. `q` is [B, H, S, D], and `k` and `v` have H heads or a divisor of it.
Value attention(const Value& q, const Value& k, const Value& v, const AttentionOptions& options = {});

}  // namespace tilelab
