// A depthwise convolution on the vector unit: each tap is a multiplication by its channel's weight, and an addition.
#include "common.hpp"
#include "products/convolution.hpp"
#include "products/truth.hpp"

namespace tilelab {
namespace {

/// Element `index` of each channel's row of `values`, repeated over the tile.
View by_channel(const View& values, const Dims& index, const Shape& shape) {
  return {values.buffer, values.dtype, values.offset_of(index), shape,
          Dims::filled(shape.rank(), 0).with(1, values.strides[0])};
}

View expand_depthwise(Tile& tile, const Convolution& conv, const Sliding& sliding) {
  const Shape shape = tile.box().shape;
  const int last = shape.rank() - 1;
  const auto in_fp32 = [&](const View& view) { return in_dtype(tile, view, DType::fp32); };
  const View image = in_fp32(sliding.load(tile, conv.summing.operands, 0));
  const View weights = in_fp32(tile.load(1, tile.box_of(1)));
  const View sums = tile.allocate(shape, DType::fp32);
  for (int64_t across = 0; across < conv.width.taps; ++across) {
    View columns = conv.width.under_tap(image, last, across, shape[last]);
    // These columns are out of phase, so they are gathered once for all the taps in this column of the window.
    if (conv.height.taps > 1 && (across > 0 || conv.width.stride > 1)) {
      const View gathered = tile.allocate(columns.shape, DType::fp32);
      tile.copy(gathered, columns);
      columns = gathered;
    }
    for (int64_t down = 0; down < conv.height.taps; ++down) {
      const View terms = across + down == 0 ? sums : tile.allocate(shape, DType::fp32);
      const View weight =
          by_channel(weights, Dims::filled(shape.rank(), 0).with(last - 1, down).with(last, across), shape);
      tile.compute(Opcode::MUL, terms, conv.height.under_tap(columns, last - 1, down, shape[last - 1]), weight);
      if (terms != sums) tile.compute(Opcode::ADD, sums, sums, terms);
    }
  }
  if (conv.summing.bias)
    tile.compute(Opcode::ADD, sums, sums,
                 by_channel(in_fp32(tile.load(bias_input, tile.box_of(bias_input))), {0}, shape));
  return conv.summing.finish(tile, sums);
}

std::vector<double> depthwise_sums(const Convolution& conv, std::span<const Tensor> inputs, bool magnitudes) {
  const std::vector<double> images = doubles_of(inputs[0], magnitudes);
  const std::vector<double> weights = doubles_of(inputs[1], magnitudes);
  const std::vector<double> bias =
      conv.summing.bias ? doubles_of(inputs[bias_input], magnitudes) : std::vector<double>(conv.groups);
  std::vector<double> sums;
  for_each_index({conv.batch * conv.groups, conv.height.places, conv.width.places}, [&](const Dims& at) {
    double& sum = sums.emplace_back(bias[at[0] % conv.groups]);
    for (int64_t tap = 0; tap < conv.taps(); ++tap) {
      const int64_t y = at[1] * conv.height.stride + tap / conv.width.taps * conv.height.dilation - conv.height.before;
      const int64_t x = at[2] * conv.width.stride + tap % conv.width.taps * conv.width.dilation - conv.width.before;
      const bool is_inside = y >= 0 && y < conv.height.length && x >= 0 && x < conv.width.length;
      sum += (is_inside ? images[(at[0] * conv.height.length + y) * conv.width.length + x] : 0) *
             weights[at[0] % conv.groups * conv.taps() + tap];
    }
  });
  return sums;
}

}  // namespace

Operation depthwise_convolution(const Convolution& conv, const Sliding& sliding, const TensorType& result) {
  Operation operation{
      .result = result,
      .expand = [=](Tile& tile) { return expand_depthwise(tile, conv, sliding); },
      .access = {sliding.access(), {.axes = Dims::filled(result.rank(), Access::fixed).with(0, 1), .one_box = true}},
      .macs = conv.macs()};
  if (conv.summing.bias) operation.access.push_back({.axes = {1}, .one_box = true});
  Summing exact = conv.summing;
  exact.hf32 = false;
  describe_sums(
      operation, exact,
      [=](std::span<const Tensor> inputs, bool magnitudes) { return depthwise_sums(conv, inputs, magnitudes); },
      conv.taps());
  return operation;
}

}  // namespace tilelab
