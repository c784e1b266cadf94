// `scatter` and `update_slice`. Their tiles cover the update, and store it into the result, which the framework first
// fills with the first input.
#include <fmt/core.h>

#include <cstring>
#include <tilelab/indexing.hpp>
#include <tilelab/operators.hpp>

#include "indexing/slices.hpp"

namespace tilelab {
namespace {

/// `store` writes one tile of the last input.
Operation updating(const Call& call, AxisSet in_order, std::vector<Access> access,
                   const std::function<void(Tile&, const View& update)>& store) {
  const TensorType& input = call.input();
  const TensorType& update = call.inputs().back();
  if (update.dtype() != input.dtype()) {
    throw Error("in", fmt::format("the update is {}, but the tensor is {}. Cast one of them.",
                                  to_string(update.dtype()), to_string(input.dtype())));
  }
  access.push_back(Access::aligned(update.shape(), update.shape()));
  return {.result = input.result(input.shape(), input.padded_shape()),
          .reduction = Reduction{.axes = in_order,
                                 .accumulator = {},
                                 .combine = [=](Tile& tile, const Views&, const View& values) { store(tile, values); },
                                 .stores = true,
                                 .input = static_cast<int>(access.size()) - 1},
          .access = access,
          .in_place = true};
}

/// Rounds or wraps after each addition, as the chip's adding store does.
template <typename Number, typename Sum = Number>
void add_slice(DType dtype, std::byte* target, const std::byte* update, int64_t length) {
  std::vector<Number> sums(length);
  std::vector<Number> terms(length);
  widen(dtype, target, sums);
  widen(dtype, update, terms);
  for (int64_t at = 0; at < length; ++at)
    sums[at] = static_cast<Number>(static_cast<Sum>(sums[at]) + static_cast<Sum>(terms[at]));
  narrow(dtype, sums, target);
}

Operation bind_scatter(const Call& call) {
  const Slices slices(call);
  const DType dtype = call.input().dtype();
  const bool adds = call.choice<ScatterReduce>("reduce") == ScatterReduce::add;
  if (call.input(2).shape() != slices.shape) {
    throw Error("in", fmt::format("the updates have the shape {}, but the slices at these indices have {}. Give that.",
                                  to_string(call.input(2).shape()), to_string(slices.shape)));
  }
  if (adds && dtype == DType::boolean) throw Error("reduce", "bool has no arithmetic. Cast it first.");
  Operation operation =
      updating(call, slices.index_axes, {slices.of_input, slices.of_indices}, [=](Tile& tile, const View& values) {
        tile.store_at(values, tile.box_of(0), slices.axis, slices.load_indices(tile), adds);
      });
  operation.indices = {1, call.input().shape()[slices.axis]};
  operation.computes = adds;
  operation.reference = [=, axis = slices.axis](std::span<const Tensor> inputs, Tensor& result) {
    const int size = size_of(dtype);
    std::byte* const out = (result = inputs[0]).mutable_bytes().data();
    for_each_slice(result.shape(), axis, inputs[1], [&](int64_t to, int64_t from, int64_t length) {
      const std::byte* const update = inputs[2].bytes().data() + from * size;
      if (!adds) std::memcpy(out + to * size, update, length * size);
      if (adds)
        (is_float(dtype) ? add_slice<float> : add_slice<int64_t, std::uint64_t>)(dtype, out + to * size, update,
                                                                                 length);
    });
  };
  return operation;
}

/// Element i of the update replaces element `first` + i * `steps` of the input.
struct Placing {
  Dims first;
  Dims steps;
};

Placing read_placing(const Call& call) {
  const Shape& input = call.input().shape();
  const Shape& update = call.input(1).shape();
  if (update.rank() != input.rank())
    throw Error("in", fmt::format("the update {} must have the rank of {}.", to_string(update), to_string(input)));
  const std::vector<int64_t> starts = call.integers("starts");
  const std::vector<int64_t> steps =
      call.has("steps") ? call.integers("steps") : std::vector<int64_t>(starts.size(), 1);
  const Dims axes = call.axes("axes");
  if (steps.size() != starts.size() ||
      (call.has("axes") ? axes.rank() != std::ssize(starts) : axes.rank() < std::ssize(starts)))
    throw Error("starts", fmt::format("has {} entries. Give one for each of `axes` and `steps`, and at most {}.",
                                      starts.size(), input.rank()));

  Placing placing{Dims::filled(input.rank(), 0), Dims::filled(input.rank(), 1)};
  for (int entry = 0; entry < std::ssize(starts); ++entry) {
    const auto axis = static_cast<int>(axes[entry]);
    if (steps[entry] < 1) throw Error("steps", fmt::format("a step can't be {}. Use 1 or more.", steps[entry]));
    placing.first[axis] =
        starts[entry] < 0 && starts[entry] >= -input[axis] ? starts[entry] + input[axis] : starts[entry];
    placing.steps[axis] = update[axis] > 1 ? steps[entry] : 1;
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t first = placing.first[axis];
    const bool starts_inside = first >= 0 && first + std::min<int64_t>(update[axis], 1) <= input[axis];
    if (starts_inside && update[axis] - 1 <= (input[axis] - first - 1) / placing.steps[axis]) continue;
    throw Error("starts", fmt::format("on axis {}, {} elements from {} in steps of {} leave the tensor, which has {}. "
                                      "Start earlier, or give a smaller update.",
                                      axis, update[axis], first, placing.steps[axis], input[axis]));
  }
  return placing;
}

/// A transfer has no step within its box, so what lies between the update's elements is loaded and stored again.
void store_slice(Tile& tile, const View& values, const Dims& steps) {
  const Box box = tile.box_of(0);
  if (box.shape == values.shape) return tile.store(values, box);
  const View merged = tile.allocate(box.shape, values.dtype);
  tile.load_into(merged, 0, box);
  View spaced = merged.slice(Box::whole(values.shape));
  for (int axis = 0; axis < box.rank(); ++axis) spaced.strides[axis] *= steps[axis];
  tile.copy(spaced, values);
  tile.store(merged, box);
}

Operation bind_update_slice(const Call& call) {
  const Placing placing = read_placing(call);
  Access access;
  for (int axis = 0; axis < placing.first.rank(); ++axis) {
    const int64_t step = placing.steps[axis];
    access.push_back({.follows = axis, .shift = placing.first[axis], .scale = step, .overlap = 1 - step});
  }
  Operation operation =
      updating(call, {}, {access}, [=](Tile& tile, const View& values) { store_slice(tile, values, placing.steps); });
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    result = inputs[0];
    for_each_index(inputs[1].shape(), [&](const Dims& index) {
      Dims place = placing.first;
      for (int axis = 0; axis < place.rank(); ++axis) place[axis] += index[axis] * placing.steps[axis];
      result.set_bits(place, inputs[1].bits(index));
    });
  };
  return operation;
}

}  // namespace

void register_update(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "scatter",
      .summary =
          "The first input, with the slices at the indices replaced by the updates. The last of equal indices wins.",
      .inputs = 3,
      .attributes = {{.name = "axis", .summary = "The axis that the indices point into.", .fallback = int64_t{0}},
                     {.name = "reduce",
                      .type = choice,
                      .summary = "With add, each update is added in turn.",
                      .fallback = std::string("none"),
                      .choices = {"none", "add"}}},
      .bind = bind_scatter,
  });
  registry.add({
      .name = "update_slice",
      .summary = "The first input, with a box replaced by the second.",
      .inputs = 2,
      .attributes = {{.name = "starts", .type = integers, .summary = "Where the box starts.", .required = true},
                     {.name = "axes", .type = integers, .summary = "The axes of `starts`. The first ones by default."},
                     {.name = "steps", .type = integers, .summary = "How far apart its elements lie. 1 by default."}},
      .bind = bind_update_slice,
  });
}

Value scatter(const Value& input, const Value& indices, const Value& updates, int axis, ScatterReduce reduce) {
  return call(builtin_operators().find("scatter"), {input, indices, updates},
              {{"axis", int64_t{axis}}, {"reduce", std::string(reduce == ScatterReduce::add ? "add" : "none")}});
}

Value update_slice(const Value& input, const Value& update, DimList starts, const SliceOptions& options) {
  Attributes attributes = {{"starts", std::move(starts)}};
  if (options.axes) attributes.emplace("axes", *options.axes);
  if (options.steps) attributes.emplace("steps", *options.steps);
  return call(builtin_operators().find("update_slice"), {input, update}, std::move(attributes));
}

}  // namespace tilelab
