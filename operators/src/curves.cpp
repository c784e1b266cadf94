// The activations and `pow`. The chip has no instruction for any of them, so each is a short formula over those that it
// has, in fp32. The reference is the true function in doubles.
#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <tilelab/operators.hpp>

#include "broadcasting/operands.hpp"
#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// A tile of fp32 numbers, on which each operation emits one micro-op.
struct Lanes {
  Tile* tile;
  View view;

  Lanes apply(Opcode opcode, const View& other = {}) const {
    const Lanes result{tile, tile->allocate(view.shape, DType::fp32)};
    tile->compute(opcode, result.view, view, other);
    return result;
  }
  Lanes apply(Opcode opcode, double number) const {
    const Lanes result{tile,
                       tile->allocate(view.shape, info(opcode).form == Form::compare ? DType::boolean : DType::fp32)};
    tile->compute_with_number(opcode, result.view, view, Scalar(number).bits(DType::fp32));
    return result;
  }

  Lanes operator+(double number) const { return apply(Opcode::ADD, number); }
  Lanes operator*(double number) const { return apply(Opcode::MUL, number); }
  Lanes operator*(const Lanes& other) const { return apply(Opcode::MUL, other.view); }
};

Lanes sigmoid_of(const Lanes& x) { return ((x * -1).apply(Opcode::EXP) + 1).apply(Opcode::RECIPROCAL); }
Lanes tanh_of(const Lanes& x) { return ((x * 2).apply(Opcode::EXP) + 1).apply(Opcode::RECIPROCAL) * -2 + 1; }

/// x / (1 + exp(`minus_argument`))
Lanes gated(const Lanes& x, const Lanes& minus_argument) {
  return x.apply(Opcode::DIV, (minus_argument.apply(Opcode::EXP) + 1).view);
}
Lanes silu_of(const Lanes& x) { return gated(x, x * -1); }

/// The highest power comes first.
Lanes polynomial_of(const Lanes& x, std::initializer_list<double> coefficients) {
  const double* next = coefficients.begin();
  Lanes sum = x * *next++;
  while (next + 1 != coefficients.end()) sum = (sum + *next++) * x;
  return *next == 0 ? sum : sum + *next;
}

Lanes with_sign_of(const Lanes& x, const Lanes& size) {
  const Lanes negated = size * -1;
  const Lanes is_negative = x.apply(Opcode::LESS, 0);
  const Lanes result{x.tile, x.tile->allocate(x.view.shape, DType::fp32)};
  x.tile->emit({.opcode = Opcode::WHERE, .dst = result.view, .a = negated.view, .b = size.view, .c = is_negative.view});
  return result;
}

/// By formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7.
Lanes erf_of(const Lanes& x) {
  const Lanes t = (x.apply(Opcode::ABS) * 0.3275911 + 1).apply(Opcode::RECIPROCAL);
  const Lanes factor = polynomial_of(t, {-1.061405429, 1.453152027, -1.421413741, 0.284496736, -0.254829592, 0});
  return with_sign_of(x, factor * (x * x * -1).apply(Opcode::EXP) + 1);
}

/// relu(x) - |x| Q(|x|), where Q is the normal distribution's tail. Unlike 1 + erf, it cancels nothing for a negative
/// x. log Q is a minimax fit on 0 to 9, weighted by the error that gelu is allowed, and uses a third of that.
Lanes gelu_of(const Lanes& x) {
  // The tail is 0 from 20 on, and infinity times 0 would be NaN.
  const Lanes size = x.apply(Opcode::ABS).apply(Opcode::MINIMUM, 20);
  const Lanes log_tail =
      polynomial_of(size, {-3.1791422e-4, 4.8414710e-3, -3.5763732e-2, -0.31898979, -0.79761972, -0.69317492});
  const Lanes tail = log_tail.apply(Opcode::EXP) * size;
  return x.apply(Opcode::RELU).apply(Opcode::SUB, tail.view);
}

/// (1 + tanh u) / 2 is sigmoid 2u.
constexpr double gelu_slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = 0.044715;
Lanes tanh_gelu_of(const Lanes& x) { return gated(x, (x * x * (-gelu_slope * gelu_cubic) + -gelu_slope) * x); }

Lanes power_of(const Lanes& x, double exponent) {
  // Each product adds half an ulp, and squaring doubles what there is.
  constexpr double most_multiplied = 64;
  if (exponent == 0.5 || exponent == -0.5) return x.apply(exponent > 0 ? Opcode::SQRT : Opcode::RSQRT);
  if (exponent != std::trunc(exponent)) return (x.apply(Opcode::LOG) * exponent).apply(Opcode::EXP);
  if (std::abs(exponent) > most_multiplied) {
    const Lanes size = (x.apply(Opcode::ABS).apply(Opcode::LOG) * exponent).apply(Opcode::EXP);
    return std::fmod(exponent, 2) == 0 ? size : with_sign_of(x, size);
  }
  if (exponent == 0) {
    const Lanes ones{x.tile, x.tile->allocate(x.view.shape, DType::fp32)};
    x.tile->fill(ones.view, Scalar(1).bits(DType::fp32));
    return ones;
  }
  if (exponent < 0) return power_of(x.apply(Opcode::RECIPROCAL), -exponent);
  if (exponent == 1) return x;
  const Lanes half = power_of(x, std::floor(exponent / 2));
  return std::fmod(exponent, 2) == 0 ? half * half : half * half * x;
}

struct Curve {
  std::function<Lanes(const Lanes&)> formula;
  std::function<double(double)> truth;
};

double true_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double true_gelu(double x) { return x < -40 ? 0 : x / 2 * std::erfc(-x / std::numbers::sqrt2); }
double true_tanh_gelu(double x) { return x * true_sigmoid(gelu_slope * (x + gelu_cubic * x * x * x)); }

/// What the formula may be off by, and one rounding to the dtype.
std::vector<double> curve_error_bound(const Curve& curve, const Tensor& input) {
  const DType dtype = input.dtype();
  const double relative = 1e-5 + (dtype == DType::fp32 ? 0x1p-23 : dtype == DType::fp16 ? 0x1p-10 : 0x1p-7);
  const double largest = to_number(Scalar::max().bits(dtype) - 1, dtype);
  std::vector<double> bounds(volume(input.shape()));
  ElementReader<float> numbers(input);
  for (double& bound : bounds) {
    const double size = std::abs(curve.truth(numbers.next()));
    bound = std::isfinite(size) ? relative * size + 1.1e-6 : 0;
    if (std::abs(size - largest) <= bound) bound = std::numeric_limits<double>::infinity();  // it may overflow or not
  }
  return bounds;
}

Operation bind_curve(const Call& call, std::string_view name, const Curve& curve) {
  require_float(call, name);
  const DType dtype = call.input().dtype();
  Operation operation = broadcasting_operation(call, dtype);
  operation.expand = [=](Tile& tile) {
    const auto converted = [&](const View& view, DType to) {
      if (view.dtype == to) return view;
      const View result = tile.allocate(view.shape, to);
      tile.convert(result, view);
      return result;
    };
    return converted(curve.formula({&tile, converted(tile.load(0, tile.box()), DType::fp32)}).view, dtype);
  };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    ElementReader<float> numbers(inputs[0]);
    generate<float>(result, [&] { return curve.truth(numbers.next()); });
  };
  operation.error_bound = [=](std::span<const Tensor> inputs, int64_t /*depth*/) {
    return curve_error_bound(curve, inputs[0]);
  };
  operation.computes = true;
  return operation;
}

Operation bind_gelu(const Call& call) {
  const bool is_exact = call.choice<GeluApproximation>("approximate") == GeluApproximation::none;
  return bind_curve(call, "gelu", is_exact ? Curve{gelu_of, true_gelu} : Curve{tanh_gelu_of, true_tanh_gelu});
}

Operation bind_pow(const Call& call) {
  const std::optional<WideBits> number = number_operand(call, DType::fp32);
  const double exponent = to_number(number.value_or(0), DType::fp32);
  if (!number || !std::isfinite(exponent))
    throw Error("in[1]", "the exponent must be a finite number. For a tensor y, use exp(y * log(x)).");
  // Like any other negative number, -inf has no fractional power here.
  const auto truth = [=](double x) {
    return x < 0 && exponent != std::trunc(exponent) ? std::nan("")
           : x == 0 && exponent == -0.5              ? 1 / x
                                                     : std::pow(x, exponent);
  };
  return bind_curve(call, "pow", {[=](const Lanes& x) { return power_of(x, exponent); }, truth});
}

}  // namespace

void register_curves(Registry& registry) {
  const auto add = [&](const std::string& name, const std::string& summary, const Curve& curve) {
    registry.add({.name = name,
                  .summary = summary + " Floats only.",
                  .bind = [=](const Call& call) { return bind_curve(call, name, curve); },
                  .replaceable = true});
  };
  add("sigmoid", "1 / (1 + exp(-x)).", {sigmoid_of, true_sigmoid});
  add("tanh", "The hyperbolic tangent.", {tanh_of, [](double x) { return std::tanh(x); }});
  add("erf", "The error function.", {erf_of, [](double x) { return std::erf(x); }});
  add("silu", "x * sigmoid(x).", {silu_of, [](double x) { return x * true_sigmoid(x); }});
  registry.add({.name = "gelu",
                .summary = "x times the normal distribution's function of x. Floats only.",
                .attributes = {{.name = "approximate",
                                .type = AttributeType::choice,
                                .summary = "Whether to use the formula with tanh.",
                                .fallback = "none",
                                .choices = {"none", "tanh"}}},
                .bind = bind_gelu,
                .replaceable = true});
  registry.add({.name = "pow",
                .summary = "The input to the power of a number. Floats only.",
                .inputs = 2,
                .takes_number = true,
                .bind = bind_pow,
                .replaceable = true});
}

Value sigmoid(ValueRef input) { return call_elementwise("sigmoid", {*input}); }
Value tanh(ValueRef input) { return call_elementwise("tanh", {*input}); }
Value erf(ValueRef input) { return call_elementwise("erf", {*input}); }
Value silu(ValueRef input) { return call_elementwise("silu", {*input}); }
Value pow(ValueRef input, Scalar exponent) { return call_elementwise("pow", {*input, exponent}); }

Value gelu(ValueRef input, GeluApproximation approximate) {
  return call_elementwise("gelu", {*input},
                          {{"approximate", approximate == GeluApproximation::tanh ? "tanh" : "none"}});
}

}  // namespace tilelab
