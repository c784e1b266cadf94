// The ops that are formulas, whose tile code is in curves/formulas.cpp. The reference is the true function in doubles.
#include <cmath>
#include <numbers>
#include <tilelab/operators.hpp>

#include "accuracy.hpp"
#include "broadcasting/operands.hpp"
#include "common.hpp"
#include "curves/formulas.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

double no_more_error(double /*x*/) { return 0; }
double gelu_tail_error(double x) { return x < -1 ? 1e-6 : 0; }
/// For a large x the count of turns is inexact, and the angle is only as good as the last bits of x.
double wave_error(double x) { return std::abs(x) <= 1e5 ? 1e-6 : std::min(2.0, std::abs(x) * 0x1p-22); }

struct Curve {
  std::function<Lanes(const Lanes&)> formula;
  std::function<double(double)> truth;
  /// The absolute error allowed at x, on top of the relative error. Null if the formula is exact.
  double (*more_error)(double x) = no_more_error;
};

double true_sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double true_gelu(double x) { return x < -40 ? 0 : x / 2 * std::erfc(-x / std::numbers::sqrt2); }
double true_tanh_gelu(double x) { return x * true_sigmoid(gelu_slope * (x + gelu_cubic * x * x * x)); }

double true_softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double true_sign(double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }

std::vector<double> curve_error_bound(const Curve& curve, const Tensor& input) {
  std::vector<double> bounds(volume(input.shape()));
  ElementReader<float> numbers(input);
  for (double& bound : bounds) {
    const float x = numbers.next();
    const double truth = curve.truth(x);
    bound = bound_after_rounding(truth, usual_error(truth) + curve.more_error(x), input.dtype());
  }
  return bounds;
}

Operation bind_curve(const Call& call, std::string_view name, const Curve& curve) {
  require_float(call, name);
  const DType dtype = call.input().dtype();
  Operation operation = broadcasting_operation(call, dtype);
  operation.expand = [=](Tile& tile) {
    const View x = in_dtype(tile, tile.load(0, tile.box()), DType::fp32);
    return in_dtype(tile, curve.formula({&tile, x}).view, dtype);
  };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    ElementReader<float> numbers(inputs[0]);
    generate<float>(result, [&] { return curve.truth(numbers.next()); });
  };
  if (curve.more_error != nullptr) {
    operation.error_bound = [=](std::span<const Tensor> inputs, int64_t /*depth*/) {
      return curve_error_bound(curve, inputs[0]);
    };
  }
  operation.computes = true;
  return operation;
}

Operation bind_gelu(const Call& call) {
  const bool is_exact = call.choice<GeluApproximation>("approximate") == GeluApproximation::none;
  return bind_curve(call, "gelu",
                    {is_exact ? gelu_of : tanh_gelu_of, is_exact ? true_gelu : true_tanh_gelu, gelu_tail_error});
}

Operation bind_pow(const Call& call) {
  const std::optional<Bits> number = number_operand(call, DType::fp32);
  const double exponent = to_number(number.value_or(0), DType::fp32);
  if (!number || !std::isfinite(exponent))
    throw Error("in[1]", "the exponent must be a finite number. For a tensor y, use exp(y * log(x)).");
  return bind_curve(
      call, "pow",
      {[=](const Lanes& x) { return power_of(x, exponent); }, [=](double x) { return std::pow(x, exponent); }});
}

}  // namespace

void register_curves(Registry& registry) {
  const auto add = [&](const std::string& name, const std::string& summary, const Curve& curve) {
    registry.add({.name = name, .summary = summary + " Floats only.", .bind = [=](const Call& call) {
                    return bind_curve(call, name, curve);
                  }});
  };
  add("sigmoid", "1 / (1 + exp(-x)).", {sigmoid_of, true_sigmoid});
  add("tanh", "The hyperbolic tangent.", {tanh_of, [](double x) { return std::tanh(x); }});
  add("erf", "The error function.", {erf_of, [](double x) { return std::erf(x); }});
  add("silu", "x * sigmoid(x).", {silu_of, [](double x) { return x * true_sigmoid(x); }});
  add("expm1", "exp(x) - 1, accurate near 0.", {expm1_of, [](double x) { return std::expm1(x); }});
  add("log1p", "log(1 + x), accurate near 0.", {log1p_of, [](double x) { return std::log1p(x); }});
  add("softplus", "log(1 + exp(x)).", {softplus_of, true_softplus});
  add("sin", "The sine, accurate up to 100,000 radians.", {sin_of, [](double x) { return std::sin(x); }, wave_error});
  add("cos", "The cosine, accurate up to 100,000 radians.", {cos_of, [](double x) { return std::cos(x); }, wave_error});
  add("sign", "-1, 0 or 1. NaN propagates.", {sign_of, true_sign, nullptr});
  registry.add({.name = "gelu",
                .summary = "x times the normal distribution's function of x. Floats only.",
                .attributes = {{.name = "approximate",
                                .type = AttributeType::choice,
                                .summary = "Whether to use the formula with tanh.",
                                .fallback = "none",
                                .choices = {"none", "tanh"}}},
                .bind = bind_gelu});
  registry.add({.name = "pow",
                .summary = "The input to the power of a number. Floats only.",
                .inputs = 2,
                .takes_number = true,
                .bind = bind_pow});
}

Value sigmoid(const Value& input) { return call_elementwise("sigmoid", {input}); }
Value tanh(const Value& input) { return call_elementwise("tanh", {input}); }
Value erf(const Value& input) { return call_elementwise("erf", {input}); }
Value silu(const Value& input) { return call_elementwise("silu", {input}); }
Value expm1(const Value& input) { return call_elementwise("expm1", {input}); }
Value log1p(const Value& input) { return call_elementwise("log1p", {input}); }
Value softplus(const Value& input) { return call_elementwise("softplus", {input}); }
Value sin(const Value& input) { return call_elementwise("sin", {input}); }
Value cos(const Value& input) { return call_elementwise("cos", {input}); }
Value sign(const Value& input) { return call_elementwise("sign", {input}); }
Value pow(const Value& input, Scalar exponent) { return call_elementwise("pow", {input, exponent}); }

Value gelu(const Value& input, GeluApproximation approximate) {
  return call_elementwise("gelu", {input}, {{"approximate", approximate == GeluApproximation::tanh ? "tanh" : "none"}});
}

}  // namespace tilelab
