// The `pad` operator. Its parts are in pad/.
#include <fmt/core.h>

#include <tilelab/operators.hpp>

#include "pad/constant_fill.hpp"
#include "pad/padding.hpp"

namespace tilelab {
namespace {

// In the order of their enums.
constexpr std::array mode_names = {"constant", "reflect", "symmetric", "replicate", "circular"};
constexpr std::array convention_names = {"torch", "onnx", "tosa", "pairs"};

Operation bind_pad(const Call& call) {
  const TensorType& input = call.input();
  const Padding padding = read_padding(call);
  Shape shape = input.shape();
  Shape storage = input.padded_shape();
  bool grows = false;
  for (int axis = 0; axis < input.rank(); ++axis) {
    shape[axis] = checked_add(padding.spread[axis], padding.before[axis] + padding.after[axis]);
    storage[axis] = checked_add(storage[axis], shape[axis] - input.shape()[axis]);
    grows = grows || padding.before[axis] > 0 || padding.after[axis] > 0;
  }

  Operation operation{.result = input.result(shape, storage)};
  if (padding.mode == PadMode::constant && (call.inputs().size() > 1 || padding.spread != input.shape())) {
    describe_spaced_fill(call, padding, operation);
  } else if (padding.mode == PadMode::constant || !grows) {
    ConstantFill{{padding.before, input.shape()}, input.dtype(), padding.value, Opcode::PAD}.describe(operation);
  } else {
    describe_pattern_fill(input, padding, operation);
  }
  if (call.inputs().size() > 1)
    operation.access.push_back({.axes = Dims::filled(call.input(1).rank(), Access::fixed), .one_box = true});
  operation.reference = [padding](std::span<const Tensor> inputs, Tensor& result) {
    pad_reference(inputs, padding, result);
  };
  if (padding.mode != PadMode::constant && (padding.value != 0 || call.inputs().size() > 1)) {
    operation.warning =
        fmt::format("{} padding doesn't use `value`. Drop it, or use constant.", call.choice_name("mode"));
  }
  return operation;
}

Value call_pad(const Value& input, const std::string& key, DimList list, const PadOptions& options) {
  Attributes attributes = {{key, std::move(list)},
                           {"mode", mode_names.at(static_cast<std::size_t>(options.mode))},
                           {"convention", convention_names.at(static_cast<std::size_t>(options.convention))},
                           {"value", options.value}};
  if (options.axes) attributes.emplace("axes", *options.axes);
  if (options.interior) attributes.emplace("interior", *options.interior);
  std::vector<Value> inputs = {input};
  if (options.value_from) inputs.push_back(*options.value_from);
  return call(builtin_operators().find("pad"), inputs, std::move(attributes));
}

}  // namespace

void register_pad(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "pad",
      .summary = "Pads or crops any axis, on either side. A second input, of one element, stands for value.",
      .attributes =
          {
              {.name = "pads", .type = integers_or_pairs, .summary = "The amounts. A negative one crops."},
              {.name = "to_shape", .type = integers, .summary = "In place of pads: the result's trailing axes."},
              {.name = "convention",
               .type = choice,
               .summary = "The order of a flat list of pads.",
               .fallback = "torch",
               .choices = {convention_names.begin(), convention_names.end()}},
              {.name = "mode",
               .type = choice,
               .summary = "What the new elements hold.",
               .fallback = "constant",
               .choices = {mode_names.begin(), mode_names.end()},
               .aliases = {{"edge", "replicate"}, {"wrap", "circular"}}},
              {.name = "value", .type = number, .summary = "The constant.", .fallback = Scalar(0)},
              {.name = "axes", .type = integers, .summary = "Under onnx, the axes that pads is for."},
              {.name = "interior", .type = integers, .summary = "For the trailing axes: values between neighbours."},
          },
      .bind = bind_pad,
      .most_inputs = 2,
      .kind = Operator::Kind::movement,
  });
}

Value pad(const Value& input, DimList pads, const PadOptions& options) {
  return call_pad(input, "pads", std::move(pads), options);
}

Value pad_to(const Value& input, DimList shape, const PadOptions& options) {
  return call_pad(input, "to_shape", std::move(shape), options);
}

}  // namespace tilelab
