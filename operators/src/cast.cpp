// The `cast` operator.
#include <cmath>
#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "plain_loops.hpp"

namespace tilelab {
namespace {

/// Truncates and saturates, and maps NaN to 0.
int64_t to_integer(double number, int64_t low, int64_t high) {
  if (number >= static_cast<double>(high)) return high;
  return std::isnan(number) ? 0 : static_cast<int64_t>(std::max(number, static_cast<double>(low)));
}

template <typename Number>
void cast_reference(const Tensor& input, bool saturate, Tensor& result) {
  const DType to = result.dtype();
  ElementReader<Number> numbers(input);
  if (is_float(to)) return generate<float>(result, [&] { return numbers.next(); });
  if (to == DType::boolean) return generate<int64_t>(result, [&] { return numbers.next() != 0; });
  const int64_t low = lowest(to);
  const int64_t high = highest(to);
  if constexpr (std::is_integral_v<Number>) {
    generate<int64_t>(result, [&] { return saturate ? std::clamp(numbers.next(), low, high) : numbers.next(); });
  } else {
    generate<int64_t>(result, [&] { return to_integer(numbers.next(), low, high); });
  }
}

Operation bind_cast(const Call& call) {
  const TensorType& input = call.input();
  const DType dtype = call.dtype("dtype");
  const bool saturate = call.boolean("saturate") && !is_float(input.dtype()) && !is_float(dtype);
  const auto reference = is_float(input.dtype()) ? cast_reference<float> : cast_reference<int64_t>;
  return {
      .result = input.result(input.shape(), input.padded_shape()).with_dtype(dtype),
      .expand =
          [=](Tile& tile) {
            const View source = tile.load(0, tile.box());
            const View dst = tile.allocate(source.shape, dtype);
            if (dtype == DType::boolean && source.dtype != dtype) {
              tile.compute_with_number(Opcode::NOT_EQUAL, dst, source, 0);
            } else {
              tile.emit({.opcode = Opcode::CAST, .dst = dst, .a = source, .saturate = saturate});
            }
            return dst;
          },
      .reference = [=](std::span<const Tensor> inputs, Tensor& result) { reference(inputs[0], saturate, result); },
      .access = {Access::aligned(input.shape(), input.shape())},
      .computes = true,
  };
}

}  // namespace

void register_cast(Registry& registry) {
  registry.add({
      .name = "cast",
      .summary = "Converts: to a float by rounding, from a float by truncating and saturating, else by wrapping.",
      .attributes =
          {{.name = "dtype", .type = AttributeType::dtype, .summary = "The result's dtype.", .required = true},
           {.name = "saturate",
            .type = AttributeType::boolean,
            .summary = "Between integers, clamp in place of wrapping.",
            .fallback = false}},
      .bind = bind_cast,
  });
}

Value saturating_cast(const Value& input, DType dtype) {
  return call(builtin_operators().find("cast"), {input}, {{"dtype", dtype}, {"saturate", true}});
}

Value cast(const Value& input, DType dtype) {
  return call(builtin_operators().find("cast"), {input}, {{"dtype", dtype}});
}

}  // namespace tilelab
