// Softmax and the norms. They have no tile code of their own: each is a few plain fp32 ops, which fuse as usual.
#include <fmt/core.h>

#include <tilelab/elementwise.hpp>
#include <tilelab/normalize.hpp>
#include <tilelab/operators.hpp>
#include <tilelab/reduce.hpp>

#include "accuracy.hpp"
#include "broadcasting/operands.hpp"
#include "common.hpp"
#include "normalize/truth.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

Value in_dtype(const Value& value, DType dtype, const std::string& name) {
  return value.type().dtype() == dtype ? value : cast(value, dtype).named(name);
}

Operation made_of(const std::function<Value(std::span<const Value>)>& parts, const Call& call,
                  const std::function<Truth(std::span<const Tensor>)>& truth) {
  return {
      .result = call.input().result(call.input().shape()),
      .reference = [=](std::span<const Tensor> inputs,
                       Tensor& result) { generate<float>(result, [next = truth(inputs)] { return next().value; }); },
      .error_bound =
          [=](std::span<const Tensor> inputs, int64_t /*depth*/) {
            std::vector<double> bounds(volume(inputs[0].shape()));
            std::ranges::generate(bounds, [next = truth(inputs), dtype = inputs[0].dtype()] {
              const auto [value, error] = next();
              return std::isinf(error) ? error : bound_after_rounding(value, error, dtype);
            });
            return bounds;
          },
      .decomposition = parts};
}

Operation bind_softmax(const Call& call) {
  require_float(call, "softmax");
  const ReduceOptions rows{.axes = DimList{call.axis("axis")}, .keepdims = true};
  const auto parts = [rows](std::span<const Value> inputs) {
    const Value x = in_dtype(inputs[0], DType::fp32, "wide");
    const Value powers = exp((x - reduce_max(x, rows).named("max")).named("shifted")).named("exp");
    const Value scale = reciprocal(reduce_sum(powers, rows).named("sum")).named("scale");
    return in_dtype((powers * scale).named("scaled"), inputs[0].type().dtype(), "result");
  };
  return made_of(parts, call, [axes = Dims{call.axis("axis")}](auto inputs) { return true_softmax(inputs[0], axes); });
}

void check_factors(const Call& call) {
  for (std::size_t input = 1; input < call.inputs().size(); ++input) {
    if (is_float(call.inputs()[input].dtype())) continue;
    throw Error(fmt::format("in[{}]", input), fmt::format("is {}, but a weight or bias is a float. Cast it first.",
                                                          to_string(call.inputs()[input].dtype())));
  }
  if (const Shape shape = broadcasting_operation(call, DType::fp32).result.shape(); shape != call.input().shape()) {
    throw Error("in",
                fmt::format("the weight and bias would make {} into {}. Give them the shape of the normalized axes.",
                            to_string(call.input().shape()), to_string(shape)));
  }
}

Operation bind_norm(const Call& call, std::string_view name, bool centers) {
  require_float(call, name);
  check_factors(call);
  if (call.integers("axes").empty()) throw Error("axes", "is empty. Name the axes, or leave it out for the last.");
  const ReduceOptions rows{.axes = DimList(call.axes("axes")), .keepdims = true};
  const double epsilon = to_number(call.element("epsilon", DType::fp32), DType::fp32);
  if (!(epsilon >= 0)) throw Error("epsilon", "must be a number of 0 or more.");
  const auto parts = [=](std::span<const Value> inputs) {
    Value x = in_dtype(inputs[0], DType::fp32, "wide");
    if (centers) {
      // The mean's rounding error scales with x, and can dwarf the row's spread. A second mean removes that error.
      x = (x - reduce_mean(x, rows).named("mean")).named("shifted");
      x = (x - reduce_mean(x, rows).named("residue")).named("centered");
    }
    const Value variance = reduce_mean((x * x).named("squares"), rows).named("variance");
    x = (x * rsqrt((variance + epsilon).named("guarded")).named("scale")).named("scaled");
    if (inputs.size() > 1) x = (x * in_dtype(inputs[1], DType::fp32, "weight")).named("weighted");
    if (inputs.size() > 2) x = (x + in_dtype(inputs[2], DType::fp32, "bias")).named("biased");
    return in_dtype(x, inputs[0].type().dtype(), "result");
  };
  return made_of(parts, call,
                 [=, axes = call.axes("axes")](auto inputs) { return true_norm(inputs, axes, centers, epsilon); });
}

Value call_norm(const std::string& name, const Value& input, const NormOptions& options) {
  if (options.bias && !options.weight)
    throw Error(name, "a bias needs a weight. Give one, or add the bias afterwards.");
  std::vector<Value> inputs = {input};
  if (options.weight) inputs.push_back(*options.weight);
  if (options.bias) inputs.push_back(*options.bias);
  return call(builtin_operators().find(name), inputs,
              {{"axes", options.axes.value_or(DimList{-1})}, {"epsilon", Scalar(options.epsilon)}});
}

}  // namespace

void register_normalize(Registry& registry) {
  using enum AttributeType;
  registry.add({.name = "softmax",
                .summary = "exp(x) over its sum along an axis. Floats only.",
                .attributes =
                    {{.name = "axis", .type = integer, .summary = "The axis that sums to 1.", .fallback = int64_t{-1}}},
                .bind = bind_softmax});
  const std::vector<AttributeSchema> attributes = {
      {.name = "axes", .type = integers, .summary = "The axes to normalize over.", .fallback = DimList{-1}},
      {.name = "epsilon", .type = number, .summary = "Added before the square root.", .fallback = Scalar(1e-5)}};
  registry.add({.name = "layer_norm",
                .summary = "Gives rows a mean of 0 and a variance of 1; then perhaps a weight, and a bias.",
                .attributes = attributes,
                .bind = [](const Call& call) { return bind_norm(call, "layer_norm", true); },
                .most_inputs = 3});
  registry.add({.name = "rms_norm",
                .summary = "Gives rows a mean square of 1; then perhaps a weight.",
                .attributes = attributes,
                .bind = [](const Call& call) { return bind_norm(call, "rms_norm", false); },
                .most_inputs = 2});
}

Value softmax(const Value& input, int axis) {
  return call(builtin_operators().find("softmax"), {input}, {{"axis", int64_t{axis}}});
}
Value layer_norm(const Value& input, const NormOptions& options) { return call_norm("layer_norm", input, options); }
Value rms_norm(const Value& input, const NormOptions& options) { return call_norm("rms_norm", input, options); }

}  // namespace tilelab
