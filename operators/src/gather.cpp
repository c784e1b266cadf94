// `gather` and `gather_elements`. The scalar unit reads each index, and starts a transfer of its slice. A transfer for
// each single element is slow, so a short axis is loaded whole and the vector unit picks from it.
#include <fmt/core.h>

#include <cstring>
#include <tilelab/indexing.hpp>
#include <tilelab/operators.hpp>

#include "common.hpp"
#include "indexing/slices.hpp"

namespace tilelab {
namespace {

bool suits_the_vector_unit(const TensorType& input, int axis, const Shape& result) {
  constexpr int64_t longest_axis_bytes = 4096;
  // A transfer of one element takes as long as loading this many contiguous elements.
  constexpr int64_t elements_a_transfer = 256;
  const int size = size_of(input.dtype());
  return (size == 2 || size == 4) && input.shape()[axis] * size <= longest_axis_bytes &&
         volume(input.shape()) / elements_a_transfer <= volume(result);
}

/// The indices in int32, with negative ones wrapped, times `stride`. A broadcast index is computed only once.
View scaled_indices(Tile& tile, View indices, int64_t length, int64_t stride) {
  using enum Opcode;
  const Shape shape = indices.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) indices.shape[axis] = indices.strides[axis] == 0 ? 1 : shape[axis];
  // The chip casts int64 only to fp32, which holds any index of a short axis.
  if (indices.dtype == DType::int64) indices = in_dtype(tile, in_dtype(tile, indices, DType::fp32), DType::int32);
  const View places = tile.allocate(indices.shape, DType::int32);
  const auto number = [](int64_t value) { return Scalar(value).bits(DType::int32); };
  tile.compute_with_number(MINIMUM, places, indices, 0);
  tile.compute_with_number(MAXIMUM, places, places, number(-1));
  tile.compute_with_number(MUL, places, places, number(-length));
  tile.compute(ADD, places, places, indices);
  if (stride > 1) tile.compute_with_number(MUL, places, places, number(stride));
  return places.broadcast_to(shape);
}

View pick_in_ub(Tile& tile, const Access& access, int axis, const View& indices) {
  const View source = tile.load(0, tile.box_of(0));
  const Shape& shape = tile.box().shape;
  const Dims strides = dense_strides(source.shape);
  View places = scaled_indices(tile, indices, source.shape[axis], strides[axis]);
  for (int own = 0; own < source.rank(); ++own) {
    if (own == axis || source.shape[own] == 1) continue;
    const auto along = static_cast<int>(access.axes[own]);
    const View starts = tile.allocate(Shape::filled(shape.rank(), 1).with(along, shape[along]), DType::int32);
    tile.emit({.opcode = Opcode::IOTA, .dst = starts, .number = 0});
    tile.compute_with_number(Opcode::MUL, starts, starts, Scalar(strides[own]).bits(DType::int32));
    const View sum = tile.allocate(shape, DType::int32);
    tile.compute(Opcode::ADD, sum, places, starts.broadcast_to(shape));
    places = sum;
  }
  const View picked = tile.allocate(shape, source.dtype);
  tile.compute(Opcode::GATHER, picked, source, places);
  return picked;
}

/// `indices_of` gives a tile's indices, in the tile's shape.
Operation gathering(const Call& call, const Shape& shape, Access of_input, const Access& of_indices,
                    bool takes_elements, const std::function<View(Tile&)>& indices_of) {
  const int axis = call.axis("axis");
  of_input.one_box = takes_elements && suits_the_vector_unit(call.input(), axis, shape);
  return {.result = call.input().result(shape),
          .expand =
              [=](Tile& tile) {
                const View indices = indices_of(tile);
                return of_input.one_box ? pick_in_ub(tile, of_input, axis, indices)
                                        : tile.load_at(0, tile.box_of(0), axis, indices);
              },
          .access = {of_input, of_indices},
          .indices = IndexInput{1, call.input().shape()[axis]}};
}

Operation bind_gather(const Call& call) {
  const Slices slices(call);
  Operation operation = gathering(call, slices.shape, slices.of_input, slices.of_indices,
                                  dense_strides(call.input().shape())[slices.axis] == 1,
                                  [=](Tile& tile) { return slices.load_indices(tile); });
  operation.reference = [axis = slices.axis](std::span<const Tensor> inputs, Tensor& result) {
    const int size = size_of(result.dtype());
    std::byte* const out = result.mutable_bytes().data();
    for_each_slice(inputs[0].shape(), axis, inputs[1], [&](int64_t from, int64_t to, int64_t length) {
      std::memcpy(out + to * size, inputs[0].bytes().data() + from * size, length * size);
    });
  };
  return operation;
}

Operation bind_gather_elements(const Call& call) {
  const int axis = call.axis("axis");
  require_indices(call, axis);
  const Shape& input = call.input().shape();
  const Shape& shape = call.input(1).shape();
  if (shape.rank() != input.rank() || !Box::whole(shape.with(axis, 0)).within(input)) {
    throw Error(
        "in", fmt::format("indices of {} don't suit {}. Give them its rank, and at most its length on all but axis {}.",
                          to_string(shape), to_string(input), axis));
  }
  const Access of_indices{Access::identity(shape.rank()).axes};
  Operation operation = gathering(call, shape, {of_indices.axes.with(axis, Access::fixed)}, of_indices, true,
                                  [](Tile& tile) { return tile.load(1, tile.box()); });
  operation.reference = [axis](std::span<const Tensor> inputs, Tensor& result) {
    const std::vector<int64_t> places = wrapped_indices(inputs[1], inputs[0].shape()[axis]);
    auto place = places.begin();
    for_each_index(result.shape(),
                   [&](const Dims& index) { result.set_bits(index, inputs[0].bits(index.with(axis, *place++))); });
  };
  return operation;
}

}  // namespace

void register_gather(Registry& registry) {
  const AttributeSchema axis{
      .name = "axis", .summary = "The axis that the indices point into.", .fallback = int64_t{0}};
  registry.add({.name = "gather",
                .summary = "The slices at the indices, which may have any rank. As numpy.take, so also an embedding.",
                .inputs = 2,
                .attributes = {axis},
                .bind = bind_gather});
  registry.add({.name = "gather_elements",
                .summary = "One element for each index, as torch.gather.",
                .inputs = 2,
                .attributes = {axis},
                .bind = bind_gather_elements});
}

Value gather(const Value& input, const Value& indices, int axis) {
  return call(builtin_operators().find("gather"), {input, indices}, {{"axis", int64_t{axis}}});
}

Value gather_elements(const Value& input, const Value& indices, int axis) {
  return call(builtin_operators().find("gather_elements"), {input, indices}, {{"axis", int64_t{axis}}});
}

}  // namespace tilelab
