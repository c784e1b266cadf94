// The `permute` and `transpose` operators.
#include <fmt/core.h>

#include <cstring>
#include <tilelab/operators.hpp>
#include <tilelab/rearrange.hpp>

#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

void permute_reference(const Tensor& input, const Dims& axes, Tensor& result) {
  const Dims strides = dense_strides(input.shape());
  gather(
      input, [&](int axis, int64_t index) { return index * strides[static_cast<int>(axes[axis])]; }, 0, result);
}

Operation permutation(const Call& call, const Dims& axes) {
  const TensorType& input = call.input();
  Operation operation{
      .result = input.result(picked(input.shape(), axes)),
      .expand = [=](Tile& tile) { return tile.load(0, tile.box_of(0)).permuted(axes); },
      .reference = [=](std::span<const Tensor> inputs, Tensor& result) { permute_reference(inputs[0], axes, result); },
      .access = {{.axes = IndexMap{axes}.inverse(axes.rank()).axes, .one_box = true}},
  };
  operation.slack_value = call.element("pad_value", input.dtype());
  return operation;
}

Operation bind_permute(const Call& call) {
  const Dims axes = call.axes("axes");
  if (axes.rank() != call.input().rank()) {
    throw Error("axes", fmt::format("names {} axes, but {} has {}. Give a permutation of them all.", axes.rank(),
                                    to_string(call.input()), call.input().rank()));
  }
  return permutation(call, axes);
}

Operation bind_transpose(const Call& call) {
  const std::vector<int64_t> swapped = call.integers("axes");
  if (swapped.size() != 2)
    throw Error("axes", fmt::format("names {} axes, but transpose swaps 2. For more, use permute.", swapped.size()));
  Dims axes;
  for (int axis = 0; axis < call.input().rank(); ++axis) axes.push_back(axis);
  std::swap(axes[call.checked_axis("axes", swapped[0])], axes[call.checked_axis("axes", swapped[1])]);
  return permutation(call, axes);
}

}  // namespace

void register_permute(Registry& registry) {
  const auto attributes = [](const std::string& axes_summary) -> std::vector<AttributeSchema> {
    return {{.name = "axes", .type = AttributeType::integers, .summary = axes_summary, .required = true},
            pad_value_schema()};
  };
  registry.add({.name = "transpose",
                .summary = "Swaps two axes.",
                .attributes = attributes("The two axes."),
                .bind = bind_transpose,
                .kind = Operator::Kind::movement});
  registry.add({.name = "permute",
                .summary = "Reorders all axes.",
                .attributes = attributes("For each axis of the result, the input's axis."),
                .bind = bind_permute,
                .kind = Operator::Kind::movement});
}

Value transpose(const Value& input, int first_axis, int second_axis, Scalar pad_value) {
  return call(builtin_operators().find("transpose"), {input},
              {{"axes", DimList{first_axis, second_axis}}, {"pad_value", pad_value}});
}

Value permute(const Value& input, DimList axes, Scalar pad_value) {
  return call(builtin_operators().find("permute"), {input}, {{"axes", std::move(axes)}, {"pad_value", pad_value}});
}

}  // namespace tilelab
