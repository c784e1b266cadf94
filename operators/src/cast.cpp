// The `cast` operator.
#include <cmath>
#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "plain_loops.hpp"

namespace tilelab {
namespace {

void cast_reference(const Tensor& input, Tensor& result) {
  const DType to = result.dtype();
  if (!is_float(input.dtype())) {
    ElementReader<int64_t> integers(input);
    const auto next = [&] { return integers.next(); };
    return is_float(to) ? generate<float>(result, next) : generate<int64_t>(result, next);
  }
  ElementReader<float> floats(input);
  if (is_float(to)) return generate<float>(result, [&] { return floats.next(); });
  const auto low = static_cast<double>(lowest(to));
  const auto high = static_cast<double>(highest(to));
  generate<int64_t>(result, [&] {
    const double number = floats.next();
    return std::isnan(number) ? 0 : std::clamp(number, low, high);
  });
}

Operation bind_cast(const Call& call) {
  const TensorType& input = call.input();
  const DType dtype = call.dtype("dtype");
  return {
      .result = input.result(input.shape(), input.padded_shape()).with_dtype(dtype),
      .expand =
          [dtype](Tile& tile) {
            const View source = tile.load(0, tile.box());
            const View dst = tile.allocate(source.shape, dtype);
            tile.compute(Opcode::CAST, dst, source);
            return dst;
          },
      .reference = [](std::span<const Tensor> inputs, Tensor& result) { cast_reference(inputs[0], result); },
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
          {{.name = "dtype", .type = AttributeType::dtype, .summary = "The result's dtype.", .required = true}},
      .bind = bind_cast,
  });
}

Value cast(const Value& input, DType dtype) {
  return call(builtin_operators().find("cast"), {input}, {{"dtype", dtype}});
}

}  // namespace tilelab
