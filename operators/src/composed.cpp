// The elementwise ops that decompose into one or two other ops. They are defined here once, for every front end.
#include <tilelab/operators.hpp>
#include <tilelab/selection.hpp>

#include "broadcasting/operands.hpp"

namespace tilelab {
namespace {

using Operands = std::span<const Value>;

/// Builds the parts once on trial inputs, to find the result's type and to let the parts check the call.
Operation composed_of(const Call& call, const std::function<Value(Operands)>& parts) {
  Function trial("trial");
  std::vector<Value> inputs;
  for (const TensorType& type : call.inputs()) inputs.push_back(trial.input(std::to_string(inputs.size()), type));
  try {
    return {.result = parts(inputs).type(), .decomposition = parts};
  } catch (const Error& error) {
    throw Error("in", error.message());
  }
}

Value between(const Value& input, const ValueOrNumber& low, const ValueOrNumber& high) {
  return minimum(maximum(input, low), high);
}

Operation bind_clip(const Call& call) {
  const bool has_numbers = call.inputs().size() == 1;
  if (call.inputs().size() == 2 || call.has("min") != has_numbers || call.has("max") != has_numbers)
    throw Error("", "clip takes both bounds as numbers, or both as inputs. Otherwise use maximum and minimum.");
  if (!has_numbers) return composed_of(call, [](Operands in) { return between(in[0], in[1], in[2]); });
  const DType dtype = arithmetic_dtype(call.input().dtype());
  const auto bound = [&](const char* name) {
    const Bits bits = call.element(name, dtype);
    return dtype == DType::int64 ? Scalar(static_cast<int64_t>(bits)) : Scalar(to_number(bits, dtype));
  };
  const Scalar low = bound("min");
  const Scalar high = bound("max");
  return composed_of(call, [=](Operands in) { return between(in[0], low, high); });
}

}  // namespace

void register_composed(Registry& registry) {
  registry.add({.name = "clip",
                .summary = "The maximum with min, and then the minimum with max. Two more inputs stand for them.",
                .attributes = {{.name = "min", .type = AttributeType::number, .summary = "The lower bound."},
                               {.name = "max", .type = AttributeType::number, .summary = "The upper bound."}},
                .bind = bind_clip,
                .most_inputs = 3});
  const auto add_logical = [&](const std::string& name, const char* summary, int inputs, Value (*parts)(Operands)) {
    const auto bind = [=](const Call& call) {
      if (shared_dtype(call) != DType::boolean) throw Error("in", name + " takes bool. Cast it first, or compare it.");
      return composed_of(call, parts);
    };
    registry.add({.name = name, .summary = summary, .inputs = inputs, .bind = bind});
  };
  add_logical("logical_and", "Whether both bools hold.", 2, [](Operands in) { return where(in[0], in[1], false); });
  add_logical("logical_or", "Whether either bool holds.", 2, [](Operands in) { return where(in[0], true, in[1]); });
  add_logical("logical_not", "The opposite of a bool.", 1, [](Operands in) { return equal(in[0], false); });
}

Value clip(const Value& input, const ValueOrNumber& low, const ValueOrNumber& high) {
  if (low.index() != high.index()) return between(input, low, high);
  if (std::holds_alternative<Value>(low)) return call_elementwise("clip", {input, low, high});
  return call_elementwise("clip", {input}, {{"min", std::get<Scalar>(low)}, {"max", std::get<Scalar>(high)}});
}

Value logical_and(const Value& left, const Value& right) { return call_elementwise("logical_and", {left, right}); }
Value logical_or(const Value& left, const Value& right) { return call_elementwise("logical_or", {left, right}); }
Value logical_not(const Value& input) { return call_elementwise("logical_not", {input}); }

}  // namespace tilelab
