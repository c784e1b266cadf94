// The `to_layout` operator.
#include <tilelab/operators.hpp>
#include <tilelab/rearrange.hpp>

#include "common.hpp"

namespace tilelab {
namespace {

Operation bind_to_layout(const Call& call) {
  const TensorType& input = call.input();
  Operation operation{
      .result = TensorType(input.shape(), input.dtype(), call.choice<Layout>("layout")),
      // A tile goes out as it came in: the transfers do the work.
      .expand = [](Tile& tile) { return tile.load(0, tile.box()); },
      .reference = [](std::span<const Tensor> inputs, Tensor& result) { result = inputs[0]; },
      .access = {Access::aligned(input.shape(), input.shape())},
  };
  operation.slack_value = call.element("pad_value", input.dtype());
  return operation;
}

}  // namespace

void register_to_layout(Registry& registry) {
  registry.add({
      .name = "to_layout",
      .summary = "Stores the same elements in another layout.",
      .attributes = {{.name = "layout",
                      .type = AttributeType::choice,
                      .summary = "The result's layout.",
                      .required = true,
                      .choices = {"row_major", "tile"}},
                     pad_value_schema()},
      .bind = bind_to_layout,
      .kind = Operator::Kind::movement,
  });
}

Value to_layout(const Value& input, Layout layout, Scalar pad_value) {
  return call(builtin_operators().find("to_layout"), {input},
              {{"layout", std::string(to_string(layout))}, {"pad_value", pad_value}});
}

}  // namespace tilelab
