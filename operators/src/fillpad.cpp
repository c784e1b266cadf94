// The `fillpad` operator, which makes slack part of a tensor and masks ragged batches.
#include <fmt/core.h>

#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>

#include "pad/constant_fill.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// A valid length on `axis` for each index of axis 0. Without lengths, the input's own extent counts.
struct Ragged {
  int axis = 0;
  std::vector<int64_t> lengths;
};

Ragged read_ragged(const Call& call, const Dims& axes) {
  const Shape& shape = call.input().shape();
  if (!call.has("axes") || axes.rank() != 1 || axes[0] == 0) {
    throw Error("lengths", "needs exactly one entry in `axes`, and not axis 0, which is the batch.");
  }
  Ragged ragged{static_cast<int>(axes[0]), call.integers("lengths")};
  if (std::ssize(ragged.lengths) != shape[0]) {
    throw Error("lengths",
                fmt::format("has {} entries, but axis 0 has {}. Give one for each.", ragged.lengths.size(), shape[0]));
  }
  for (std::size_t entry = 0; entry < ragged.lengths.size(); ++entry) {
    const int64_t length = ragged.lengths[entry];
    if (length >= 0 && length <= shape[ragged.axis]) continue;
    throw Error(fmt::format("lengths[{}]", entry), fmt::format("is {0}, but axis {1} has {2} elements. Use 0 to {2}.",
                                                               length, ragged.axis, shape[ragged.axis]));
  }
  return ragged;
}

/// Cuts the tile where its valid part changes, and visits each slab with the constant fill that holds in it.
template <typename Visit>
void for_each_slab(const Box& tile, const Ragged& ragged, ConstantFill fill, const Visit& visit) {
  const auto valid_end = [&](int64_t entry) {
    return std::clamp(ragged.lengths[entry], tile.origin[ragged.axis], tile.end(ragged.axis));
  };
  for (int64_t from = tile.origin[0], to = from; from < tile.end(0); from = to) {
    while (to < tile.end(0) && valid_end(to) == valid_end(from)) ++to;
    fill.placed.shape[ragged.axis] = ragged.lengths[from];
    const Box slab = tile.with(0, from, to);
    visit(slab, fill.source_of(slab), fill);
  }
}

View expand_ragged(Tile& tile, const Ragged& ragged, const ConstantFill& whole) {
  const Box box = tile.box();
  int64_t elements = 0;
  std::optional<ConstantFill> only_fill;
  for_each_slab(box, ragged, whole, [&](const Box& slab, const Box& source, const ConstantFill& fill) {
    elements += volume(source.shape);
    if (slab == box) only_fill = fill;
  });
  if (only_fill) return only_fill->expand(tile);
  const View loaded = tile.allocate({elements}, whole.dtype);
  const View result = tile.allocate(box.shape, whole.dtype);
  // The slabs share a buffer, so all loads go first: each load would otherwise wait for the previous slab's fill.
  for (const bool loading : {true, false}) {
    int64_t offset = 0;
    for_each_slab(box, ragged, whole, [&](const Box& slab, const Box& source, const ConstantFill& fill) {
      const View part = source.empty() ? View() : loaded.slice(0, offset, volume(source.shape)).reshaped(source.shape);
      offset += volume(source.shape);
      if (loading && part.exists()) tile.load_into(part, 0, source);
      if (!loading) fill.emit(tile, result.slice(0, slab.origin[0] - box.origin[0], slab.shape[0]), slab, part);
    });
  }
  return result;
}

/// The cuts on `axis` that the batch entries from `from` up to `to` need.
Cuts ragged_cuts(const Ragged& ragged, int64_t from, int64_t to, int axis) {
  Cuts cuts;
  for (int64_t entry = from; entry < to; ++entry) {
    if (axis == ragged.axis) cuts.at.push_back(ragged.lengths[entry]);
    if (axis == 0 && entry > from && ragged.lengths[entry] != ragged.lengths[entry - 1]) cuts.at.push_back(entry);
  }
  return cuts;
}

void make_ragged(const Ragged& ragged, const ConstantFill& whole, Operation& operation) {
  operation.expand = [=](Tile& tile) { return expand_ragged(tile, ragged, whole); };
  for (const int axis : {0, ragged.axis})
    operation.cuts[axis] = ragged_cuts(ragged, 0, std::ssize(ragged.lengths), axis);
  operation.cuts_within = [=](const Box& part, int axis) {
    return ragged_cuts(ragged, part.origin[0], part.end(0), axis);
  };
}

void fillpad_reference(const Tensor& input, const Ragged& ragged, Bits value, Tensor& result) {
  const Dims strides = dense_strides(input.shape());
  int64_t batch = 0;  // offsets are asked for axis by axis, so the batch index is set before the ragged axis
  const auto offset_on = [&](int axis, int64_t index) {
    if (axis == 0) batch = index;
    const bool is_ragged = !ragged.lengths.empty() && axis == ragged.axis;
    return index < (is_ragged ? ragged.lengths[batch] : input.shape()[axis]) ? std::optional(index * strides[axis])
                                                                             : std::nullopt;
  };
  gather(input, offset_on, value, result);
}

Operation bind_fillpad(const Call& call) {
  const TensorType& input = call.input();
  const Bits value = call.element("value", input.dtype());
  const Dims axes = call.axes("axes");
  Shape shape = input.shape();
  for (const int64_t axis : axes) shape[static_cast<int>(axis)] = input.padded_shape()[static_cast<int>(axis)];

  Operation operation{.result = input.result(shape)};
  const ConstantFill fill{Box::whole(input.shape()), input.dtype(), value, Opcode::FILLPAD};
  fill.describe(operation);
  const Ragged ragged = call.has("lengths") ? read_ragged(call, axes) : Ragged();
  if (call.has("lengths")) {
    make_ragged(ragged, fill, operation);
  } else if (shape == input.shape()) {
    operation.warning = fmt::format(
        "fillpad has nothing to fill, as {} has no slack{}. Give the valid extent as `shape`, and "
        "the stored one as `padded_shape`.",
        to_string(input), input.has_slack() ? " on these axes" : "");
  }
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    fillpad_reference(inputs[0], ragged, value, result);
  };
  return operation;
}

}  // namespace

void register_fillpad(Registry& registry) {
  using enum AttributeType;
  registry.add({
      .name = "fillpad",
      .summary = "Makes the slack part of the tensor, holding a constant.",
      .attributes =
          {
              {.name = "value", .type = number, .summary = "The constant.", .fallback = Scalar(0)},
              {.name = "mode",
               .type = choice,
               .summary = "What the new elements hold.",
               .fallback = "constant",
               .choices = {"constant"}},
              {.name = "axes", .type = integers, .summary = "The axes to fill. All by default."},
              {.name = "lengths",
               .type = integers,
               .summary = "With one axis: its valid length for each index of axis 0."},
          },
      .bind = bind_fillpad,
      .kind = Operator::Kind::movement,
  });
}

Value fillpad(const Value& input, const FillPadOptions& options) {
  Attributes attributes = {{"value", options.value}};
  if (options.axes) attributes.emplace("axes", *options.axes);
  if (options.lengths) attributes.emplace("lengths", *options.lengths);
  return call(builtin_operators().find("fillpad"), {input}, std::move(attributes));
}

}  // namespace tilelab
