// The formulas of the activations and `pow`.
#include "curves/formulas.hpp"

#include <cmath>
#include <limits>
#include <tilelab/scalar.hpp>

namespace tilelab {
namespace {

using enum Opcode;

constexpr double infinity = std::numeric_limits<double>::infinity();

Lanes like(const Lanes& x, DType dtype = DType::fp32) { return {x.tile, x.tile->allocate(x.view.shape, dtype)}; }

Lanes where(const Lanes& condition, const Lanes& if_true, const Lanes& if_false) {
  const Lanes result = like(condition);
  result.tile->emit({.opcode = WHERE, .dst = result.view, .a = if_true.view, .b = if_false.view, .c = condition.view});
  return result;
}

/// Horner's rule. The coefficient of the highest power comes first.
Lanes polynomial_of(const Lanes& x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.begin();
  Lanes sum = x * *next++;
  while (next + 1 != coefficients.end()) sum = (sum + *next++) * x;
  return *next == 0 ? sum : sum + *next;
}

/// A formula that adds or subtracts 1 loses a small result, so its Taylor series takes over where |x| is below `reach`.
Lanes with_series(const Lanes& formula, const Lanes& square, double reach, const Lanes& series) {
  return where(square.apply(LESS, reach * reach), series, formula);
}

Lanes with_sign_of(const Lanes& x, const Lanes& size) {
  const Lanes negated = size * -1;
  return where(x.apply(LESS, 0), negated, size);
}

Lanes fractional_power_of(const Lanes& x, double exponent) {
  // C's `pow` treats a base of -inf as inf, and -0 as 0.
  const Lanes size = x.apply(ABS);
  const Lanes base = where(x.apply(EQUAL, -infinity), size, x);
  if (std::abs(exponent) == 0.5) return (base + 0).apply(exponent > 0 ? SQRT : RSQRT);
  return (base.apply(LOG) * exponent).apply(EXP);
}

/// x less the nearest whole number of turns, by Cody and Waite's method.
Lanes angle_of(const Lanes& x) {
  // Adding 1.5 * 2^23 leaves fp32 no bit for a fraction, and so rounds to a whole number.
  constexpr double shifter = 0x1.8p23;
  const Lanes turns = x * (std::numbers::inv_pi / 2) + shifter + -shifter;
  // 2 pi in three parts. The first two have 8 bits, so their products with up to 2^16 turns are exact.
  constexpr double first = 0x1.92p2;
  constexpr double second = 0x1.fcp-10;
  Lanes angle = x;
  for (const double part : {first, second, 2 * std::numbers::pi - first - second}) angle = angle + turns * -part;
  return angle;
}

Lanes within_one(const Lanes& x) { return x.apply(MINIMUM, 1).apply(MAXIMUM, -1); }

/// The sine for |x| <= pi / 2: the Taylor series, with the last term adjusted so that the sum reaches 1.
Lanes quarter_wave_of(const Lanes& x) {
  return within_one(polynomial_of(x * x, {-2.45e-8, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1}) * x);
}

}  // namespace

Lanes Lanes::apply(Opcode opcode, const View& other) const {
  const Lanes result = like(*this);
  tile->compute(opcode, result.view, view, other);
  return result;
}

Lanes Lanes::apply(Opcode opcode, double number) const {
  const Lanes result = like(*this, info(opcode).form == Form::compare ? DType::boolean : DType::fp32);
  tile->compute_with_number(opcode, result.view, view, Scalar(number).bits(DType::fp32));
  return result;
}

Lanes sigmoid_of(const Lanes& x) { return ((x * -1).apply(EXP) + 1).apply(RECIPROCAL); }

/// x / (1 + exp(-x)), with both sides divided by e^2: exp(-x) alone overflows while the result is still above 1e-37.
Lanes silu_of(const Lanes& x) {
  const Lanes denominator = (x * -1 + -2).apply(EXP) + std::exp(-2);
  return x * std::exp(-2) / denominator;
}

Lanes tanh_of(const Lanes& x) {
  const Lanes formula = ((x * 2).apply(EXP) + 1).apply(RECIPROCAL) * -2 + 1;
  const Lanes square = x * x;
  return with_series(formula, square, 0.065, polynomial_of(square, {-1.0 / 3, 1}) * x);
}

/// By formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
Lanes erf_of(const Lanes& x) {
  constexpr double slope = 2 * std::numbers::inv_sqrtpi;
  const Lanes t = (x.apply(ABS) * 0.3275911 + 1).apply(RECIPROCAL);
  const Lanes factor = polynomial_of(t, {-1.061405429, 1.453152027, -1.421413741, 0.284496736, -0.254829592, 0});
  const Lanes square = x * x;
  const Lanes formula = with_sign_of(x, factor * (square * -1).apply(EXP) + 1);
  return with_series(formula, square, 0.2, polynomial_of(square, {slope / 10, -slope / 3, slope}) * x);
}

Lanes expm1_of(const Lanes& x) {
  const Lanes series = polynomial_of(x, {1.0 / 24, 1.0 / 6, 0.5, 1, 0});
  const Lanes formula = x.apply(EXP) + -1;
  return with_series(formula, x * x, 0.1, series);
}

Lanes log1p_of(const Lanes& x) {
  const Lanes series = polynomial_of(x, {-0.25, 1.0 / 3, -0.5, 1, 0});
  const Lanes formula = (x + 1).apply(LOG);
  return with_series(formula, x * x, 0.05, series);
}

Lanes softplus_of(const Lanes& x) {
  const Lanes excess = log1p_of((x.apply(ABS) * -1).apply(EXP));
  return x.apply(RELU) + excess;
}

/// relu(x) - |x| Q(|x|), where Q is the normal distribution's tail. Unlike 1 + erf, it cancels nothing for a negative
/// x. log Q is a minimax fit, weighted by the error that gelu is allowed, and uses 56% of that allowance.
Lanes gelu_of(const Lanes& x) {
  // The tail is 0 from 20 on, and infinity times 0 would be NaN.
  const Lanes size = x.apply(ABS).apply(MINIMUM, 20);
  const Lanes log_tail =
      polynomial_of(size, {-3.20613032e-4, 4.88152381e-3, -3.59230419e-2, -0.318748085, -0.797757987, -0.693152751});
  const Lanes tail = log_tail.apply(EXP) * size;
  return x.apply(RELU).apply(SUB, tail.view);
}

Lanes tanh_gelu_of(const Lanes& x) {
  return x / (((x * x * (-gelu_slope * gelu_cubic) + -gelu_slope) * x).apply(EXP) + 1);
}

/// The sine mirrors itself at pi / 2 and at -pi / 2.
Lanes sin_of(const Lanes& x) {
  const Lanes angle = angle_of(x);
  const Lanes negated = angle * -1;
  const Lanes below = angle.apply(MINIMUM, (negated + std::numbers::pi).view);
  return quarter_wave_of(below.apply(MAXIMUM, (negated + -std::numbers::pi).view));
}

Lanes cos_of(const Lanes& x) { return quarter_wave_of(angle_of(x).apply(ABS) * -1 + std::numbers::pi / 2); }

/// The two factors scale even the smallest subnormal past 1.
Lanes sign_of(const Lanes& x) { return within_one(x * 0x1p100 * 0x1p100); }

Lanes power_of(const Lanes& x, double exponent) {
  // Each multiplication adds half an ulp of error, and each squaring doubles the error so far.
  constexpr double most_multiplied = 64;
  if (exponent != std::trunc(exponent)) return fractional_power_of(x, exponent);
  const bool is_even = std::fmod(exponent, 2) == 0;
  if (std::abs(exponent) > most_multiplied) {
    const Lanes size = (x.apply(ABS).apply(LOG) * exponent).apply(EXP);
    // x + 1 / x is negative for -0 too.
    return is_even ? size : with_sign_of(x + x.apply(RECIPROCAL), size);
  }
  if (exponent == 0) {
    const Lanes ones = like(x);
    x.tile->fill(ones.view, Scalar(1).bits(DType::fp32));
    return ones;
  }
  if (exponent < 0) return power_of(x.apply(RECIPROCAL), -exponent);
  if (exponent == 1) return x;
  const Lanes half = power_of(x, std::floor(exponent / 2));
  return is_even ? half * half : half * half * x;
}

}  // namespace tilelab
