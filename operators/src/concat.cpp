// The `concat` operator.
#include <fmt/core.h>

#include <algorithm>
#include <tilelab/rearrange.hpp>
#include <tilelab/registry.hpp>

#include "broadcasting/operands.hpp"

namespace tilelab {
namespace {

constexpr int most_concat_inputs = 1024;

/// Allocates a column-major buffer. Inputs of one column each then land in phase, and one gather interleaves them all.
View allocate_by_columns(Tile& tile, const Shape& shape, DType dtype) {
  const int last = shape.rank() - 1;
  Shape turned = {shape[last]};
  Dims back;
  for (int axis = 0; axis < last; ++axis) {
    turned.push_back(shape[axis]);
    back.push_back(axis + 1);
  }
  back.push_back(0);
  return tile.allocate(turned, dtype).permuted(back);
}

/// `starts` has each input's offset on `axis`, and then the result's extent.
View expand_concat(Tile& tile, int axis, const std::vector<int64_t>& starts, DType dtype) {
  const Box box = tile.box();
  const bool interleaves = axis == box.rank() - 1 && starts.back() == std::ssize(starts) - 1;
  View result;
  for (auto start = std::ranges::upper_bound(starts, box.origin[axis]) - 1; *start < box.end(axis); ++start) {
    const int64_t from = std::max(start[0], box.origin[axis]);
    const int64_t to = std::min(start[1], box.end(axis));
    if (from == to) continue;
    const auto input = static_cast<int>(start - starts.begin());
    const Box source = box.with(axis, from - *start, to - *start);
    if (source.shape == box.shape) return tile.load(input, source);
    if (!result.exists())
      result = interleaves ? allocate_by_columns(tile, box.shape, dtype) : tile.allocate(box.shape, dtype);
    tile.load_into(result.slice(axis, from - box.origin[axis], to - from), input, source);
  }
  return result;
}

void concat_reference(std::span<const Tensor> inputs, int axis, Tensor& result) {
  int64_t rows = 1;
  for (int outer = 0; outer < axis; ++outer) rows *= result.shape()[outer];
  std::byte* out = result.mutable_bytes().data();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& input : inputs) {
      const std::size_t bytes = input.bytes().size() / rows;
      out = std::ranges::copy(input.bytes().subspan(row * bytes, bytes), out).out;
    }
  }
}

Operation bind_concat(const Call& call) {
  const DType dtype = shared_dtype(call);
  const int axis = call.axis("axis");
  const Shape& first = call.input().shape();
  std::vector<int64_t> starts = {0};
  std::vector<Access> access;
  for (const TensorType& input : call.inputs()) {
    if (input.rank() != first.rank() || input.shape().with(axis, first[axis]) != first) {
      throw Error(fmt::format("in[{}]", access.size()),
                  fmt::format("has the shape {}, and the first input {}. They may differ on axis {} only.",
                              to_string(input.shape()), to_string(first), axis));
    }
    access.push_back(Access::aligned(first, first));
    access.back().shift = Dims::filled(first.rank(), 0).with(axis, -starts.back());
    starts.push_back(checked_add(starts.back(), input.shape()[axis]));
  }
  std::vector<Cuts> cuts(first.rank());
  cuts[axis].at = starts;
  return {
      .result = call.input().result(first.with(axis, starts.back())),
      .expand = [=](Tile& tile) { return expand_concat(tile, axis, starts, dtype); },
      .reference = [=](std::span<const Tensor> inputs, Tensor& result) { concat_reference(inputs, axis, result); },
      .access = access,
      .cuts = cuts,
  };
}

}  // namespace

void register_concat(Registry& registry) {
  registry.add({
      .name = "concat",
      .summary = "Joins its inputs along an axis.",
      .attributes =
          {{.name = "axis", .type = AttributeType::integer, .summary = "The axis to join along.", .required = true}},
      .bind = bind_concat,
      .most_inputs = most_concat_inputs,
      .kind = Operator::Kind::movement,
  });
}

Value concat(const std::vector<Value>& inputs, int axis) {
  return call(builtin_operators().find("concat"), inputs, {{"axis", int64_t{axis}}});
}

}  // namespace tilelab
