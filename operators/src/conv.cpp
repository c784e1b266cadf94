// The `conv` operator: its checks, the layout changes around its product, and what folds into it.
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/products.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/selection.hpp>
#include <utility>

#include "common.hpp"
#include "pad/padding.hpp"
#include "products/convolution.hpp"

namespace tilelab {
namespace {

/// A call of `conv`, with the logical shapes of its input and result even if they are stored as NC1HWC0.
struct ConvCall {
  Convolution conv;
  Sliding sliding;
  Shape result;
  bool blocked_input = false;
  bool blocked_result = false;

  bool is_depthwise() const {
    return conv.groups > 1 && conv.channels == 1 && conv.filters == 1 && is_float(conv.summing.operands);
  }
  /// Whether an input or a result with these channels and this dtype could be NC1HWC0 with no padded channels.
  bool has_whole_blocks(int64_t channels, DType dtype) const {
    return result.rank() == 4 && conv.groups == 1 && size_of(dtype) == 2 && channels > 0 &&
           channels % fractal_rows == 0;
  }
};

Shape logical_image(const Call& call) {
  const Shape& shape = call.input().shape();
  if (!call.boolean("blocked_input")) return shape;
  if (shape.rank() != 5 || shape[4] != fractal_rows)
    throw Error("blocked_input", fmt::format("needs an input [N, C / 16, H, W, 16], not {}.", to_string(shape)));
  return {shape[0], shape[1] * fractal_rows, shape[2], shape[3]};
}

ConvCall read_conv(const Call& call) {
  const Shape image = logical_image(call);
  const Shape& weights = call.input(1).shape();
  if (image.rank() < 3 || image.rank() > 4 || weights.rank() != image.rank()) {
    throw Error(
        "in", fmt::format("conv takes x [N, C, ...] and weights [M, C / groups, ...], both with one or two more axes, "
                          "not {} and {}.",
                          to_string(image), to_string(weights)));
  }
  const int64_t groups = call.integer("groups");
  if (groups < 1 || image[1] % groups != 0 || weights[0] % groups != 0) {
    throw Error("groups", fmt::format("{} groups can't share {} channels and {} filters evenly. Use a divisor of both.",
                                      groups, image[1], weights[0]));
  }
  if (weights[1] != image[1] / groups) {
    throw Error(
        "in[1]",
        fmt::format("the weights {} have {} channels, but each of the {} groups of {} has {}. Give them that many.",
                    to_string(weights), weights[1], groups, to_string(image), image[1] / groups));
  }
  const std::vector<int64_t> window(weights.begin() + 2, weights.end());
  const Sliding sliding = read_sliding(call, image, window, "in[1]", std::vector<int64_t>(window.size(), 1), false);
  ConvCall read{{image[0], groups, weights[1], weights[0] / groups, image.rank() == 4 ? sliding.axes[2] : Slide(),
                 sliding.axes.back(), read_summing(call, weights[0])},
                sliding,
                sliding.result_shape().with(1, weights[0]),
                call.boolean("blocked_input"),
                call.boolean("blocked_result")};
  const Convolution& conv = read.conv;
  if ((read.blocked_input && !read.has_whole_blocks(conv.channels, conv.summing.operands)) ||
      (read.blocked_result && !read.has_whole_blocks(conv.filters, conv.summing.result))) {
    throw Error(read.blocked_input ? "blocked_input" : "blocked_result",
                "NC1HWC0 is for images of two axes in fp16 or bf16, with one group and a multiple of 16 channels. "
                "Leave it out.");
  }
  return read;
}

/// From [..., C, P] to [..., C1, P, C0], with zeros in the last block's spare channels.
Value in_blocks(const Value& value, const Convolution& conv, const std::string& name) {
  const Shape shape = value.type().shape();
  const int64_t missing = conv.channel_blocks() * conv.lanes() - conv.channels;
  Value whole = missing == 0 ? value : pad(value, {0, 0, 0, missing}).named(name + "_padded");
  if (shape[3] == 1) return whole;
  const Value split =
      reshape(whole, {shape[0], shape[1], conv.channel_blocks(), conv.lanes(), shape[3]}).named(name + "_split");
  return transpose(split, 3, 4).named(name + "_blocked");
}

Value blocked_image(const ConvCall& call, Convolution& conv, Value image) {
  image = in_rows(image, "x");
  if (!call.blocked_input)
    image = in_blocks(
        in_shape(image, {conv.batch, conv.groups, conv.channels, conv.height.length * conv.width.length}, "x_groups"),
        conv, "x");
  image = in_shape(
      image, {conv.batch, conv.groups, conv.channel_blocks(), conv.height.length, conv.width.length, conv.lanes()},
      "x");
  // IMG2COL needs every window to overlap the image, so a pad as wide as the window becomes an op of its own.
  const auto is_wide = [](const Slide& slide) { return std::max(slide.before, slide.after) >= slide.span(); };
  if (!is_wide(conv.height) && !is_wide(conv.width)) return image;
  image =
      pad(image, {0, 0, conv.width.before, conv.width.after, conv.height.before, conv.height.after}).named("x_framed");
  for (Slide* slide : {&conv.height, &conv.width})
    slide->length += std::exchange(slide->before, 0) + std::exchange(slide->after, 0);
  return image;
}

Value unblocked_result(const ConvCall& call, const Value& blocks) {
  const Convolution& conv = call.conv;
  const int64_t pixels = conv.height.places * conv.width.places;
  if (call.blocked_result)
    return reshape(blocks, {conv.batch, conv.filter_blocks(), conv.height.places, conv.width.places, fractal_rows});
  Value result = reshape(blocks, {conv.batch, conv.groups, conv.filter_blocks(), pixels, fractal_rows}).named("pixels");
  result = transpose(result, 3, 4).named("unblocked");
  if (conv.filters % fractal_rows != 0) {
    result = reshape(result, {conv.batch, conv.groups, conv.filter_blocks() * fractal_rows, pixels}).named("filters");
    result = slice(result, {0}, {conv.filters}, {.axes = DimList{2}}).named("cropped");
  }
  return reshape(result, call.result).named("result");
}

Value conv_on_cube(const ConvCall& call, std::span<const Value> given) {
  Convolution conv = call.conv;
  std::vector<Value> inputs = {blocked_image(call, conv, given[0])};
  const Value weights =
      in_shape(in_rows(given[1], "w"), {conv.groups, conv.filters, conv.channels, conv.taps()}, "w_groups");
  inputs.push_back(in_shape(in_blocks(weights, conv, "w"),
                            {conv.groups, conv.filters, conv.channel_blocks() * conv.taps() * conv.lanes()}, "w"));
  if (conv.summing.bias) {
    inputs.push_back(in_shape(usable_bias(given[bias_input]), {conv.groups, conv.filters}, "bias_groups"));
    conv.summing.bias = inputs.back().type().dtype();
  }
  return in_layout(unblocked_result(call, call_part("conv", blocked_convolution(conv), inputs)),
                   given[0].type().layout());
}

/// The weights of a large window, such as 32 by 32, don't fit L1. If the windows tile the image, each window's elements
/// can be the channels of a 1 by 1 convolution instead.
bool takes_windows_as_channels(const ConvCall& call) {
  constexpr int64_t most_taps = 256;
  const auto tiles_the_image = [](const Slide& slide) {
    return slide.dilation == 1 && slide.before + slide.after == 0 && slide.length == slide.places * slide.taps &&
           (slide.places == 1 || slide.stride == slide.taps);
  };
  return call.conv.taps() > most_taps && !call.blocked_input && tiles_the_image(call.conv.height) &&
         tiles_the_image(call.conv.width);
}

Value conv_of_windows(ConvCall call, std::span<const Value> given) {
  Convolution& conv = call.conv;
  std::vector<Value> inputs(given.begin(), given.end());
  const Shape windows = {conv.batch * conv.groups * conv.channels, conv.height.places, conv.height.taps,
                         conv.width.places, conv.width.taps};
  inputs[0] = permute(reshape(given[0], windows).named("windows"), {0, 2, 4, 1, 3}).named("taps");
  conv.channels *= conv.taps();
  conv.height = {.length = conv.height.places};
  conv.width = {.length = conv.width.places};
  return conv_on_cube(call, inputs);
}

Operation bind_conv(const Call& call) {
  const ConvCall read = read_conv(call);
  const Convolution& conv = read.conv;
  const Shape shape = read.blocked_result
                          ? Shape{conv.batch, conv.filter_blocks(), conv.height.places, conv.width.places, fractal_rows}
                          : read.result;
  const TensorType result = call.input().result(shape).with_dtype(conv.summing.result);
  if (read.is_depthwise()) return depthwise_convolution(conv, read.sliding, result);
  return {.result = result, .decomposition = [=](std::span<const Value> inputs) {
            return takes_windows_as_channels(read) ? conv_of_windows(read, inputs) : conv_on_cube(read, inputs);
          }};
}

/// Folds a pad of zeros around the images into the convolution's own pads, if that is possible.
std::optional<Fold> fold_pad(const Call& pad_call, const ConvCall& reader) {
  const Padding padding = read_padding(pad_call);
  const Shape& image = pad_call.input().shape();
  if (padding.mode != PadMode::constant || padding.value != 0 || pad_call.inputs().size() > 1 ||
      padding.spread != image || reader.blocked_input || volume(image) == 0)
    return std::nullopt;
  DimList pads;
  pads.paired = true;
  for (int axis = 0; axis < image.rank(); ++axis) {
    const auto [least, most] = std::minmax({padding.before[axis], padding.after[axis]});
    if (least < 0 || most > (axis < 2 ? 0 : INT16_MAX)) return std::nullopt;
    const Slide& slide = reader.sliding.axes[axis];
    if (axis >= 2)
      pads.entries.insert(pads.entries.end(), {slide.before + padding.before[axis], slide.after + padding.after[axis]});
  }
  return Fold{.keeps = Fold::Keeps::reader, .reader = {{"pads", pads}}};
}

std::optional<Fold> fold_conv(const Call& producer, const Call& reader, int input) {
  if (reader.op().name != "conv") {
    // A depthwise convolution runs on the vector cores, where its readers fuse with it as with any other op.
    return read_conv(producer).is_depthwise() ? std::nullopt : fold_into_store(producer, reader);
  }
  if (input != 0) return std::nullopt;
  const ConvCall second = read_conv(reader);
  if (producer.op().name == "pad") return fold_pad(producer, second);
  if (producer.op().name != "conv" || second.blocked_input || reader.input().layout() == Layout::tile)
    return std::nullopt;
  const ConvCall first = read_conv(producer);
  if (!first.has_whole_blocks(first.conv.filters, first.conv.summing.result) || takes_windows_as_channels(second) ||
      !second.has_whole_blocks(second.conv.channels, second.conv.summing.operands))
    return std::nullopt;
  return Fold{Fold::Keeps::both, {{"blocked_result", true}}, {{"blocked_input", true}}};
}

}  // namespace

void register_conv(Registry& registry) {
  using enum AttributeType;
  std::vector<AttributeSchema> attributes = sliding_schemas("1");
  attributes.push_back({.name = "groups",
                        .type = integer,
                        .summary = "Each filter sees only its group's channels.",
                        .fallback = int64_t{1}});
  std::ranges::move(summing_schemas(), std::back_inserter(attributes));
  attributes.push_back(
      {.name = "blocked_input", .type = boolean, .summary = "x is NC1HWC0: [N, C / 16, H, W, 16].", .fallback = false});
  attributes.push_back(
      {.name = "blocked_result", .type = boolean, .summary = "The result is NC1HWC0.", .fallback = false});
  registry.add(
      {.name = "conv",
       .summary =
           "Convolves x [N, C, ...] with weights [M, C / groups, ...] on one or two axes; then perhaps a bias [M].",
       .inputs = 2,
       .attributes = attributes,
       .bind = bind_conv,
       .most_inputs = 3,
       .fold = fold_conv,
       .kind = Operator::Kind::convolution});
}

Value conv(const Value& input, const Value& weights, const ConvOptions& options) {
  std::vector<Value> inputs = {input, weights};
  if (options.bias) inputs.push_back(*options.bias);
  Attributes attributes = {{"groups", options.groups}, {"hf32", options.hf32}};
  if (options.strides) attributes.emplace("strides", *options.strides);
  if (options.pads) attributes.emplace("pads", *options.pads);
  if (options.dilations) attributes.emplace("dilations", *options.dilations);
  if (options.dtype) attributes.emplace("dtype", *options.dtype);
  return call(builtin_operators().find("conv"), inputs, std::move(attributes));
}

}  // namespace tilelab
