// The `broadcast_to` operator.
#include <fmt/core.h>

#include <tilelab/rearrange.hpp>

#include "broadcasting/operands.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

Operation bind_broadcast_to(const Call& call) {
  const Shape& input = call.input().shape();
  const TensorType result = call.input().result(Shape(call.integers("shape")));
  const Shape& shape = result.shape();
  if (!broadcasts_to(input, shape)) {
    throw Error(
        "shape",
        fmt::format(
            "{} doesn't broadcast to {}. From the last axis on, the input's sizes must be equal to these, or 1.",
            to_string(input), to_string(shape)));
  }
  return {
      .result = result,
      .expand = [](Tile& tile) { return load_broadcast(tile, 0); },
      .reference = [](std::span<const Tensor> inputs,
                      Tensor& repeated) { repeated = broadcast(inputs[0], repeated.shape()); },
      .access = {Access::aligned(input, shape)},
      .is_view = volume(shape) == volume(input),
  };
}

}  // namespace

void register_broadcast_to(Registry& registry) {
  registry.add({
      .name = "broadcast_to",
      .summary = "Repeats the input along new leading axes, and axes of length 1.",
      .attributes =
          {{.name = "shape", .type = AttributeType::integers, .summary = "The result's shape.", .required = true}},
      .bind = bind_broadcast_to,
      .kind = Operator::Kind::movement,
  });
}

Value broadcast_to(const Value& input, DimList shape) {
  return call_elementwise("broadcast_to", {input}, {{"shape", std::move(shape)}});
}

}  // namespace tilelab
