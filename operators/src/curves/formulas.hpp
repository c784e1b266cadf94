// The chip has no instruction for the activations or `pow`, so each is a short fp32 formula of other instructions. Each
// formula has a relative error of at most 1e-5, down to results of 1e-37.
#pragma once

#include <numbers>
#include <tilelab/tile.hpp>

namespace tilelab {

/// A tile of fp32 numbers, on which each operation emits one micro-op.
struct Lanes {
  Tile* tile;
  View view;

  Lanes apply(Opcode opcode, const View& other = {}) const;
  Lanes apply(Opcode opcode, double number) const;

  Lanes operator+(double number) const { return apply(Opcode::ADD, number); }
  Lanes operator*(double number) const { return apply(Opcode::MUL, number); }
  Lanes operator+(const Lanes& other) const { return apply(Opcode::ADD, other.view); }
  Lanes operator*(const Lanes& other) const { return apply(Opcode::MUL, other.view); }
  Lanes operator/(const Lanes& other) const { return apply(Opcode::DIV, other.view); }
};

/// gelu's form with tanh is x * sigmoid(slope * (x + cubic * x^3)).
inline constexpr double gelu_slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double gelu_cubic = 0.044715;

Lanes sigmoid_of(const Lanes& x);
Lanes silu_of(const Lanes& x);
Lanes tanh_of(const Lanes& x);
Lanes erf_of(const Lanes& x);
Lanes expm1_of(const Lanes& x);
Lanes log1p_of(const Lanes& x);
Lanes softplus_of(const Lanes& x);
/// For x below -1, both forms of gelu may be off by a further 1e-6.
Lanes gelu_of(const Lanes& x);
Lanes tanh_gelu_of(const Lanes& x);
/// For |x| up to 100,000, sin and cos may be off by a further 1e-6. Beyond, they lose accuracy but stay within [-1, 1].
Lanes sin_of(const Lanes& x);
Lanes cos_of(const Lanes& x);
Lanes sign_of(const Lanes& x);
Lanes power_of(const Lanes& x, double exponent);

}  // namespace tilelab
