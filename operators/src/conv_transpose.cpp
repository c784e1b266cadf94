// The `conv_transpose` operator: a convolution of the input with zeros between its elements, by the mirrored weights.
#include <tilelab/operators.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/products.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/selection.hpp>

#include "common.hpp"
#include "windows/sliding.hpp"

namespace tilelab {
namespace {

struct TransposedConv {
  int64_t groups = 1;
  std::vector<int64_t> gaps;
  std::vector<int64_t> dilations;
  /// The (before, after) pads around the spread input. A negative margin crops.
  std::vector<int64_t> margins;
  Shape result;
};

TransposedConv read_transposed_conv(const Call& call) {
  const Shape& image = call.input().shape();
  const Shape& weights = call.input(1).shape();
  const int64_t groups = call.integer("groups");
  if (image.rank() < 3 || image.rank() > 4 || weights.rank() != image.rank() || weights[0] != image[1]) {
    throw Error("in", fmt::format("conv_transpose takes x [N, C, ...] and weights [C, M / groups, ...], both with one "
                                  "or two more axes, not {} and {}.",
                                  to_string(image), to_string(weights)));
  }
  if (groups < 1 || image[1] % groups != 0)
    throw Error("groups", fmt::format("{} groups can't share {} channels evenly. Use a divisor.", groups, image[1]));
  const auto axes = static_cast<std::size_t>(image.rank() - 2);
  const std::vector<int64_t> pads = read_window_pads(call, axes);
  const std::vector<int64_t> extra = read_steps(call, "output_pads", std::vector<int64_t>(axes), 0);
  const std::vector<int64_t> ones(axes, 1);
  TransposedConv read{groups,
                      read_steps(call, "strides", ones),
                      read_steps(call, "dilations", ones),
                      {},
                      image.with(1, weights[1] * groups)};
  for (std::size_t index = 0; index < axes; ++index) {
    const int axis = static_cast<int>(index) + 2;
    if (weights[axis] < 1) throw Error("in[1]", "the window is empty. Give the weights an element on each axis.");
    if (std::max(image[axis], weights[axis]) > INT32_MAX)
      throw Error("in", fmt::format("axis {} has 2^31 elements or more. Use a shorter one.", axis));
    const int64_t reach = (weights[axis] - 1) * read.dilations[index];
    if (reach > INT32_MAX) throw Error("dilations", "the window would span 2^31 elements or more. Use smaller ones.");
    read.margins.insert(read.margins.end(), {reach - pads[2 * index], reach - pads[2 * index + 1] + extra[index]});
    read.result[axis] =
        (image[axis] - 1) * read.gaps[index]-- + 1 + read.margins[2 * index] + (read.margins.back() - reach);
    if (read.result[axis] < 1 || image[axis] < 1)
      throw Error("pads", fmt::format("nothing is left of axis {}. Use smaller pads.", axis));
  }
  return read;
}

Value mirrored_weights(const Value& weights, int64_t groups) {
  const Shape shape = weights.type().shape();
  const int64_t taps = volume(shape.with(0, 1).with(1, 1));
  Value mirrored = reshape(weights, {groups, shape[0] / groups, shape[1], taps}).named("w_groups");
  if (taps > 1) mirrored = slice(mirrored, {-1}, {-taps - 1}, {DimList{3}, DimList{-1}}).named("w_mirrored");
  return reshape(transpose(mirrored, 1, 2).named("w_turned"),
                 shape.with(0, shape[1] * groups).with(1, shape[0] / groups))
      .named("w");
}

Value spread_and_convolve(const TransposedConv& read, std::span<const Value> inputs) {
  const auto margins_if = [&](bool is_wanted) {
    DimList pairs(is_wanted ? read.margins : std::vector<int64_t>(read.margins.size()));
    pairs.paired = true;
    return pairs;
  };
  // A crop may reach into the zeros on the other side, so if any margin crops, the `pad` op applies all the margins.
  const bool crops = std::ranges::min(read.margins) < 0;
  Value image = inputs[0];
  if (crops || std::ranges::max(read.gaps) > 0)
    image = pad(image, margins_if(crops), {.interior = read.gaps}).named("spread");
  return conv(image, mirrored_weights(inputs[1], read.groups),
              {.bias = inputs.size() > 2 ? std::optional(inputs[2]) : std::nullopt,
               .pads = margins_if(!crops),
               .dilations = read.dilations,
               .groups = read.groups});
}

Operation bind_conv_transpose(const Call& call) {
  require_float(call, "conv_transpose");
  const TransposedConv read = read_transposed_conv(call);
  return {.result = call.input().result(read.result),
          .decomposition = [=](std::span<const Value> inputs) { return spread_and_convolve(read, inputs); }};
}

}  // namespace

void register_conv_transpose(Registry& registry) {
  using enum AttributeType;
  std::vector<AttributeSchema> attributes = sliding_schemas("1");
  attributes.push_back({.name = "groups", .type = integer, .summary = "As in conv.", .fallback = int64_t{1}});
  attributes.push_back(
      {.name = "output_pads", .type = integers, .summary = "Further elements at the end of each axis."});
  registry.add(
      {.name = "conv_transpose",
       .summary = "The gradient of conv by its input, for weights [C, M / groups, ...]; then perhaps a bias [M].",
       .inputs = 2,
       .attributes = attributes,
       .bind = bind_conv_transpose,
       .most_inputs = 3,
       .kind = Operator::Kind::convolution});
}

Value conv_transpose(const Value& input, const Value& weights, const ConvOptions& options,
                     const std::optional<DimList>& output_pads) {
  if (options.dtype || options.hf32) throw Error("conv_transpose", "it takes neither dtype nor hf32. Leave them out.");
  std::vector<Value> inputs = {input, weights};
  if (options.bias) inputs.push_back(*options.bias);
  Attributes attributes = {{"groups", options.groups}};
  if (options.strides) attributes.emplace("strides", *options.strides);
  if (options.pads) attributes.emplace("pads", *options.pads);
  if (options.dilations) attributes.emplace("dilations", *options.dilations);
  if (output_pads) attributes.emplace("output_pads", *output_pads);
  return call(builtin_operators().find("conv_transpose"), inputs, std::move(attributes));
}

}  // namespace tilelab
