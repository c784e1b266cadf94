#include <fmt/core.h>

#include <cstring>
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <utility>

#include "constant_fill.hpp"

namespace tilelab {
namespace {

void fillpad_reference(const Tensor& input, Bits value, Tensor& result) {
  const int size = size_of(input.dtype());
  const std::byte* in = input.bytes().data();
  std::byte* out = result.mutable_bytes().data();
  const Box valid = Box::whole(input.shape());
  for_each_index(result.shape(), [&](const Dims& index) {
    std::memcpy(out, valid.contains(index) ? static_cast<const void*>(std::exchange(in, in + size)) : &value, size);
    out += size;
  });
}

Operation bind_fillpad(const Call& call) {
  const TensorType& input = call.input();
  const Bits value = call.element("value", input.dtype());
  Operation operation{.result = input.result(input.padded_shape())};
  ConstantFill{Box::whole(input.shape()), input.dtype(), value, Opcode::FILLPAD}.describe(operation);
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    fillpad_reference(inputs[0], value, result);
  };
  if (!input.has_slack()) {
    operation.warning = fmt::format(
        "fillpad has nothing to fill, as {} has no slack. Give the valid extent as `shape`, and "
        "the stored one as `padded_shape`.",
        to_string(input));
  }
  return operation;
}

}  // namespace

void register_fillpad(Registry& registry) {
  registry.add({
      .name = "fillpad",
      .summary = "Makes the slack part of the tensor, holding a constant.",
      .attributes =
          {{.name = "value", .type = AttributeType::number, .summary = "The constant.", .fallback = Scalar(0)},
           {.name = "mode",
            .type = AttributeType::choice,
            .summary = "What the new elements hold.",
            .fallback = "constant",
            .choices = {"constant"}}},
      .bind = bind_fillpad,
  });
}

Value fillpad(const Value& input, const FillPadOptions& options) {
  return call(builtin_operators().find("fillpad"), {input}, {{"value", options.value}});
}

}  // namespace tilelab
