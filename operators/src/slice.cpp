// The `slice` operator: Python's x[start:end:step] on each axis.
#include <fmt/core.h>

#include <algorithm>
#include <tilelab/operators.hpp>
#include <tilelab/selection.hpp>

#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// Element i of the result is element `first` + i * `steps` of the input.
struct Slicing {
  Dims first;
  Dims steps;
  Shape shape;

  void set_axis(int axis, int64_t start, int64_t end, int64_t step) {
    const int64_t size = shape[axis];
    step = std::clamp(step, -size - 1, size + 1);
    const auto clamped = [&](int64_t index) {
      return std::clamp<int64_t>(index < 0 ? index + size : index, step < 0 ? -1 : 0, step < 0 ? size - 1 : size);
    };
    const int64_t distance = (clamped(end) - clamped(start)) * (step < 0 ? -1 : 1);
    first[axis] = clamped(start);
    shape[axis] = distance <= 0 ? 0 : (distance - 1) / std::abs(step) + 1;
    steps[axis] = shape[axis] > 1 ? step : 1;
  }
};

Slicing read_slicing(const Call& call) {
  const Shape& input = call.input().shape();
  const std::vector<int64_t> starts = call.integers("starts");
  const auto list = [&](const std::string& name, std::vector<int64_t> usual) {
    if (call.has(name)) usual = call.integers(name);
    if (usual.size() != starts.size())
      throw Error(name, fmt::format("has {} entries, but `starts` has {}. Give one for each axis.", usual.size(),
                                    starts.size()));
    return usual;
  };
  const std::vector<int64_t> ends = list("ends", {});
  const std::vector<int64_t> steps = list("steps", std::vector<int64_t>(starts.size(), 1));
  list("axes", starts);
  const Dims axes = call.axes("axes");
  if (std::ssize(starts) > axes.rank())
    throw Error("starts", fmt::format("has {0} entries, but {1} has {2} axes. Give at most {2}.", starts.size(),
                                      to_string(call.input()), input.rank()));

  Slicing slicing{Dims::filled(input.rank(), 0), Dims::filled(input.rank(), 1), input};
  for (int entry = 0; entry < std::ssize(starts); ++entry) {
    if (steps[entry] == 0)
      throw Error(fmt::format("steps[{}]", entry),
                  "a step can't be 0. Use 1 or more, or a negative one to go backwards.");
    slicing.set_axis(static_cast<int>(axes[entry]), starts[entry], ends[entry], steps[entry]);
  }
  return slicing;
}

/// A transfer has no step within its box, so the tile loads the gaps too, and a strided view picks the elements.
View expand_slice(Tile& tile, const Slicing& slicing, AxisSet loaded_whole) {
  View view = tile.load(0, tile.box_of(0));
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (loaded_whole[axis]) view = view.slice(axis, slicing.first[axis], 1);
    if (slicing.steps[axis] < 0) view = view.reversed(axis);
    view.strides[axis] *= std::abs(slicing.steps[axis]);
  }
  view.shape = tile.box().shape;
  return view;
}

/// Taking one index of a short inner axis, as in pairs[..., 0], is a strided read. The tile loads such an axis whole,
/// so that it needs no burst for each element.
AxisSet stepped_over_axes(const TensorType& input, const Shape& result) {
  constexpr int64_t shortest_burst_bytes = 32;
  AxisSet axes;
  int64_t bytes = size_of(input.dtype());
  for (int axis = input.rank() - 1; axis > 0 && input.shape()[axis] == input.padded_shape()[axis]; --axis) {
    bytes = checked_multiply(bytes, input.shape()[axis]);
    if (bytes > shortest_burst_bytes) break;
    axes[axis] = result[axis] == 1 && input.shape()[axis] > 1;
  }
  return axes;
}

Operation bind_slice(const Call& call) {
  const TensorType& input = call.input();
  const Slicing slicing = read_slicing(call);
  const AxisSet loaded_whole = stepped_over_axes(input, slicing.shape);
  Access access{.one_box = true};
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (loaded_whole[axis]) {
      access.push_back({});
      continue;
    }
    const int64_t step = slicing.steps[axis];
    // Each element is a window of length 1. With a negative step, a tile starts at the far edge of its input box.
    access.push_back({.follows = axis,
                      .shift = slicing.first[axis] - std::min<int64_t>(step, 0),
                      .scale = step,
                      .overlap = 1 - std::abs(step)});
  }
  return {
      .result = input.result(slicing.shape),
      .expand = [=](Tile& tile) { return expand_slice(tile, slicing, loaded_whole); },
      .reference =
          [=](std::span<const Tensor> inputs, Tensor& result) {
            const Dims strides = dense_strides(inputs[0].shape());
            gather(
                inputs[0],
                [&](int axis, int64_t index) {
                  return (slicing.first[axis] + index * slicing.steps[axis]) * strides[axis];
                },
                0, result);
          },
      .access = {access},
      .is_view = slicing.shape == input.shape() && slicing.steps == Dims::filled(input.rank(), 1),
  };
}

}  // namespace

void register_slice(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "slice",
      .summary = "x[start:end:step] on each axis, as in Python.",
      .attributes = {{.name = "starts", .type = integers, .summary = "The first index on each axis.", .required = true},
                     {.name = "ends", .type = integers, .summary = "The index to stop before.", .required = true},
                     {.name = "axes", .type = integers, .summary = "The axes to slice. The first ones by default."},
                     {.name = "steps", .type = integers, .summary = "1 by default. A negative one goes backwards."}},
      .bind = bind_slice,
      .kind = Operator::Kind::movement,
  });
}

Value slice(const Value& input, DimList starts, DimList ends, const SliceOptions& options) {
  Attributes attributes = {{"starts", std::move(starts)}, {"ends", std::move(ends)}};
  if (options.axes) attributes.emplace("axes", *options.axes);
  if (options.steps) attributes.emplace("steps", *options.steps);
  return call(builtin_operators().find("slice"), {input}, std::move(attributes));
}

}  // namespace tilelab
