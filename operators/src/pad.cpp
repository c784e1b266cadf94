#include <fmt/core.h>

#include <cstring>
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>

#include "constant_fill.hpp"

namespace tilelab {
namespace {

struct Amounts {
  Dims before;
  Dims after;
};

Amounts read_amounts(const Call& call) {
  const int rank = call.input().rank();
  const std::vector<int64_t> pads = call.integers("pads");
  const auto count = std::ssize(pads);
  if (count % 2 != 0)
    throw Error("pads", fmt::format("has {} amounts, but they come in (before, after) pairs. Add or drop one.", count));
  if (count / 2 > rank) {
    throw Error("pads", fmt::format("has amounts for {} axes, but {} has {}. Give at most {} pairs.", count / 2,
                                    to_string(call.input()), rank, rank));
  }
  Amounts amounts{Dims::filled(rank, 0), Dims::filled(rank, 0)};
  for (int pair = 0; pair < count / 2; ++pair) {
    const int axis = call.paired("pads") ? rank - static_cast<int>(count / 2) + pair : rank - 1 - pair;
    amounts.before[axis] = pads[2 * pair];
    amounts.after[axis] = pads[2 * pair + 1];
  }
  return amounts;
}

TensorType padded_type(const TensorType& input, const Amounts& amounts) {
  constexpr int64_t most = int64_t{1} << 48;
  Shape shape = input.shape();
  Shape storage = input.padded_shape();
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t before = amounts.before[axis];
    const int64_t after = amounts.after[axis];
    if (std::max(before, after) > most || std::min(before, after) < -most) {
      throw Error("pads",
                  fmt::format("({}, {}) on axis {} is too large. The limit is 2^48 either way.", before, after, axis));
    }
    if (shape[axis] + before + after < 0) {
      throw Error("pads", fmt::format("axis {} has {} elements, but ({}, {}) crops {}. Crop at most {}.", axis,
                                      shape[axis], before, after, -(before + after), shape[axis]));
    }
    shape[axis] += before + after;
    storage[axis] += before + after;
  }
  return input.result(shape, storage);
}

void pad_reference(const Tensor& input, const Amounts& amounts, Bits value, Tensor& result) {
  const int size = size_of(input.dtype());
  const int last = input.shape().rank() - 1;
  if (last < 0) return result.set_bits({}, input.bits({}));
  const Dims strides = dense_strides(input.shape());
  std::byte* out = result.mutable_bytes().data();
  for_each_index(result.shape().with(last, 1), [&](const Dims& index) {
    int64_t row = 0;
    bool inside = true;
    for (int axis = 0; axis < last; ++axis) {
      const int64_t source = index[axis] - amounts.before[axis];
      inside = inside && source >= 0 && source < input.shape()[axis];
      if (inside) row += source * strides[axis];
    }
    for (int64_t column = 0; column < result.shape()[last]; ++column, out += size) {
      const int64_t source = column - amounts.before[last];
      const bool reads = inside && source >= 0 && source < input.shape()[last];
      std::memcpy(out, reads ? static_cast<const void*>(&input.bytes()[(row + source) * size]) : &value, size);
    }
  });
}

Operation bind_pad(const Call& call) {
  const TensorType& input = call.input();
  const Amounts amounts = read_amounts(call);
  const Bits value = call.element("value", input.dtype());
  Operation operation{.result = padded_type(input, amounts)};
  ConstantFill{{amounts.before, input.shape()}, input.dtype(), value, Opcode::PAD}.describe(operation);
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    pad_reference(inputs[0], amounts, value, result);
  };
  return operation;
}

}  // namespace

void register_pad(Registry& registry) {
  registry.add({
      .name = "pad",
      .summary = "Pads or crops any axis, on either side.",
      .attributes =
          {{.name = "pads",
            .type = AttributeType::integers_or_pairs,
            .summary = "The amounts. A negative one crops.",
            .required = true},
           {.name = "mode",
            .type = AttributeType::choice,
            .summary = "What the new elements hold.",
            .fallback = "constant",
            .choices = {"constant"}},
           {.name = "value", .type = AttributeType::number, .summary = "The constant.", .fallback = Scalar(0)}},
      .bind = bind_pad,
  });
}

Value pad(const Value& input, DimList pads, const PadOptions& options) {
  return call(builtin_operators().find("pad"), {input}, {{"pads", std::move(pads)}, {"value", options.value}});
}

}  // namespace tilelab
