// The `cast` operator.
#include <cmath>
#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "common.hpp"

namespace tilelab {
namespace {

void cast_reference(const Tensor& input, Tensor& result) {
  const DType from = input.dtype();
  const DType to = result.dtype();
  const int64_t elements = volume(input.shape());
  std::vector<float> floats;
  std::vector<int64_t> integers;
  for (int64_t start = 0; start < elements; start += reference_chunk) {
    floats.resize(std::min(reference_chunk, elements - start));
    integers.resize(floats.size());
    const std::byte* in = &input.bytes()[start * size_of(from)];
    std::byte* out = &result.mutable_bytes()[start * size_of(to)];
    is_float(from) ? widen(from, in, floats) : widen(from, in, integers);
    if (is_float(from) && !is_float(to)) {
      const auto low = static_cast<double>(lowest(to));
      const auto high = static_cast<double>(highest(to));
      std::ranges::transform(floats, integers.begin(), [&](double x) {
        return std::isnan(x) ? 0 : static_cast<int64_t>(std::clamp(x, low, high));
      });
    } else if (!is_float(from) && is_float(to)) {
      std::ranges::transform(integers, floats.begin(), [](int64_t x) { return static_cast<float>(x); });
    }
    is_float(to) ? narrow(to, floats, out) : narrow(to, integers, out);
  }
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
