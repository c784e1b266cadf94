// The shapes after pools, ConvTranspose and Resize, whose rules the ONNX library gets wrong or knows only in old
// opsets.
#include <cmath>

#include "onnx/shapes.hpp"

namespace tilelab::internal::model {
namespace {

Element scaled_length(const Element& length, double scale, double rounding) {
  const auto* fixed = std::get_if<int64_t>(&length);
  if (scale == 1) return length;
  // In fp32, as runtimes do: 10 times 0.7 must not fall just short of 7.
  const float scaled = fixed == nullptr ? -1 : static_cast<float>(*fixed) * static_cast<float>(scale);
  return scaled >= 0 && scaled < 0x1p40F ? Element(static_cast<int64_t>(scaled + rounding)) : Element();
}

}  // namespace

Integers window_list(const Node& node, const std::string& name, std::size_t size, int64_t least) {
  Integers values = node.attributes.contains(name) ? node.attributes.at(name).integers : Integers(size, least);
  if (values.size() != size ||
      std::ranges::any_of(values, [&](int64_t value) { return value < least || value > INT32_MAX; }))
    decline("invalid " + name);
  return values;
}

Elements pooled(const Node& node) {
  Elements shape = node.shape(0);
  if (shape.size() < 3) decline("too few axes");
  const std::size_t axes = shape.size() - 2;
  const Integers kernel = window_list(node, "kernel_shape", axes, 1);
  const Integers strides = window_list(node, "strides", axes, 1);
  const Integers dilations = window_list(node, "dilations", axes, 1);
  const Integers pads = window_list(node, "pads", 2 * axes, 0);
  const bool rounds_up = node.integer("ceil_mode", 0) != 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto* length = std::get_if<int64_t>(&shape[axis + 2]);
    int64_t windows = -1;
    if (length != nullptr && node.text("auto_pad", "").starts_with("SAME")) {
      windows = checked_add(*length, strides[axis] - 1) / strides[axis];
    } else if (length != nullptr) {
      const int64_t room = checked_add(*length, pads[axis] + pads[axis + axes] + (rounds_up ? strides[axis] - 1 : 0)) -
                           (kernel[axis] - 1) * dilations[axis] - 1;
      windows = room < 0 ? -1 : room / strides[axis] + 1;
      // No window starts in the padding at the end.
      if (rounds_up && (windows - 1) * strides[axis] >= *length + pads[axis]) --windows;
    }
    shape[axis + 2] = windows >= 0 ? Element(windows) : Element();
  }
  return shape;
}

Elements transposed_convolution(const Node& node) {
  Elements shape = node.shape(0);
  const Elements& weights = node.shape(1);
  if (shape.size() < 3 || weights.size() != shape.size()) decline("the ranks don't suit");
  const std::size_t axes = shape.size() - 2;
  const Integers kernel = integers({weights.begin() + 2, weights.end()});
  const Integers strides = window_list(node, "strides", axes, 1);
  const Integers dilations = window_list(node, "dilations", axes, 1);
  const Integers pads = window_list(node, "pads", 2 * axes, 0);
  const Integers extra = window_list(node, "output_padding", axes, 0);
  const Elements given = node.list("output_shape", node.inputs.size()).value_or(Elements{});
  shape[1] = checked_multiply(integers({weights[1]}).front(), window_list(node, "group", 1, 1).front());
  for (std::size_t axis = 0; axis < axes; ++axis) {
    Element& length = shape[axis + 2];
    const auto* fixed = std::get_if<int64_t>(&length);
    if (given.size() >= axes) {
      length = given[given.size() - axes + axis];  // some exporters list the batch and the channels too
    } else if (fixed == nullptr) {
      length = Element();
    } else if (node.text("auto_pad", "").starts_with("SAME")) {
      length = checked_multiply(*fixed, strides[axis]);  // the pads take up `output_padding`
    } else {
      const int64_t reach =
          checked_add(checked_multiply(*fixed - 1, strides[axis]), checked_multiply(kernel[axis] - 1, dilations[axis]));
      length = checked_add(reach, 1 + extra[axis] - pads[axis] - pads[axis + axes]);
    }
  }
  return shape;
}

Elements resized(const Node& node) {
  Elements shape = node.shape(0);
  Integers axes = axes_from(0, shape.size());
  if (node.attributes.contains("axes")) axes = node.attributes.at("axes").integers;
  const bool has_sizes = node.has_input(3) && !node.data(3, "sizes").empty();
  const Elements& given = has_sizes ? node.data(3, "sizes") : node.data(node.opset < 11 ? 1 : 2, "scales");
  if (given.size() != axes.size()) decline("there is not one size or scale for each axis");
  const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
  std::vector<double> ratios;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Element& length = shape[axis_index(axes[index], shape.size())];
    if (!has_sizes) {
      const auto* scale = std::get_if<double>(&given[index]);
      length = scale != nullptr ? scaled_length(length, *scale, 0) : Element();
    } else if (policy == "stretch") {
      length = given[index];
    } else {
      const Integers pair = integers({given[index], length});
      ratios.push_back(static_cast<double>(pair[0]) / static_cast<double>(std::max<int64_t>(pair[1], 1)));
    }
  }
  for (std::size_t index = 0; index < ratios.size(); ++index) {
    Element& length = shape[axis_index(axes[index], shape.size())];
    length = scaled_length(length, policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios), 0.5);
  }
  return shape;
}

}  // namespace tilelab::internal::model
