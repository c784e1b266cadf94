// ONNX's products, and its ops that slide a window over an image or resize it.
#include <tilelab/indexing.hpp>
#include <tilelab/pool.hpp>
#include <tilelab/products.hpp>
#include <tilelab/rearrange.hpp>

#include "onnx/translation.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

/// A vector counts as a row on the left, and as a column on the right.
Value build_matmul(NodeBuilder& builder) {
  const bool is_row = builder.node.shape(0).size() == 1;
  const bool is_column = builder.node.shape(1).size() == 1;
  const Value a = builder.input(0);
  const Value b = builder.input(1);
  const Value product = matmul(is_row ? reshape(a, {1, -1}) : a, is_column ? reshape(b, {-1, 1}) : b);
  return is_row || is_column ? reshape(product, builder.result_shape()) : product;
}

Value build_gemm(NodeBuilder& builder) {
  const Node& node = builder.node;
  const double alpha = node.real("alpha", 1);
  const double beta = node.has_input(2) ? node.real("beta", 1) : 0;
  const Value a = builder.input(0);
  const Value b = builder.input(1);
  MatmulOptions options{.transpose_a = node.integer("transA", 0) != 0, .transpose_b = node.integer("transB", 0) != 0};
  if (node.shape(0).size() != 2 || node.shape(1).size() != 2) decline("it takes two matrices");
  if (alpha == 1 && beta == 1 && node.shape(2) == Elements{node.shape(1)[options.transpose_b ? 0 : 1]})
    options.bias = builder.input(2);
  Value result = matmul(a, b, options);
  if (alpha != 1) result = result * alpha;
  if (beta == 0 || options.bias) return result;
  return result + (beta == 1 ? builder.input(2) : builder.input(2) * beta);
}

struct WindowLists {
  Integers taps;
  Integers strides;
  Integers dilations;
  /// Before and after, for each axis in turn.
  Integers pads{};

  int64_t span(std::size_t axis) const { return (taps[axis] - 1) * dilations[axis] + 1; }
  void add_pads(int64_t total, bool more_after) {
    const int64_t before = more_after ? total / 2 : total - total / 2;
    pads.insert(pads.end(), {before, total - before});
  }
  DimList pairs() const {
    DimList list(pads);
    list.paired = true;
    return list;
  }
};

WindowLists window_of(const Node& node) {
  if (node.shape(0).size() < 3) decline("too few axes");
  const std::size_t axes = node.shape(0).size() - 2;
  const bool has_weights = node.has_input(1);
  if (has_weights && node.shape(1).size() != axes + 2) decline("the ranks don't suit");
  WindowLists window{has_weights ? integers({node.shape(1).begin() + 2, node.shape(1).end()})
                                 : window_list(node, "kernel_shape", axes, 1),
                     window_list(node, "strides", axes, 1), window_list(node, "dilations", axes, 1)};
  const Integers given = window_list(node, "pads", 2 * axes, 0);
  const std::string automatic = node.text("auto_pad", "");
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (!automatic.starts_with("SAME")) {
      window.pads.insert(window.pads.end(), {given[axis], given[axis + axes]});
      continue;
    }
    const int64_t last_stride = (integers({node.shape(0)[axis + 2]}).front() - 1) % window.strides[axis] + 1;
    window.add_pads(std::max<int64_t>(window.span(axis) - last_stride, 0), automatic == "SAME_UPPER");
  }
  return window;
}

/// ONNX's transposed convolution may give the result's shape in place of the pads.
Integers fit_pads_to_result(const Node& node, WindowLists& window) {
  Integers extra = window_list(node, "output_padding", window.taps.size(), 0);
  const std::string automatic = node.text("auto_pad", "");
  if (!automatic.starts_with("SAME") && !node.attributes.contains("output_shape")) return extra;
  const Elements result = transposed_convolution(node);
  window.pads.clear();
  for (std::size_t axis = 0; axis < extra.size(); ++axis) {
    const Integers lengths = integers({node.shape(0)[axis + 2], result[axis + 2]});
    const int64_t excess = (lengths[0] - 1) * window.strides[axis] + window.span(axis) + extra[axis] - lengths[1];
    window.add_pads(std::max<int64_t>(excess, 0), automatic == "SAME_UPPER");
    extra[axis] -= std::min<int64_t>(excess, 0);
  }
  return extra;
}

Value build_conv(NodeBuilder& builder) {
  const Node& node = builder.node;
  const bool is_transposed = node.op_type == "ConvTranspose";
  WindowLists window = window_of(node);
  const Integers extra = is_transposed ? fit_pads_to_result(node, window) : Integers();
  const Value x = builder.input(0);
  const Value weights = builder.input(1);
  const ConvOptions options{node.has_input(2) ? std::optional(builder.input(2)) : std::nullopt, window.strides,
                            window.pairs(), window.dilations, node.integer("group", 1)};
  return is_transposed ? conv_transpose(x, weights, options, extra) : conv(x, weights, options);
}

Value build_pool(NodeBuilder& builder) {
  const Node& node = builder.node;
  const WindowLists window = window_of(node);
  const PoolOptions options{window.strides, window.pairs(), window.dilations, node.integer("ceil_mode", 0) != 0,
                            node.integer("count_include_pad", 0) != 0};
  return (node.op_type == "MaxPool" ? max_pool : avg_pool)(builder.input(0), window.taps, options);
}

Value build_resize(NodeBuilder& builder) {
  const Node& node = builder.node;
  const Integers from = integers(node.shape(0));
  const Integers to = integers(resized(node));
  if (node.integer("antialias", 0) != 0 || node.text("keep_aspect_ratio_policy", "stretch") != "stretch")
    decline("it smooths, or keeps the aspect ratio");
  const bool is_old = node.opset < 11;
  const bool has_sizes = node.has_input(3) && !node.data(3, "sizes").empty();
  const Integers axes =
      node.attributes.contains("axes") ? node.attributes.at("axes").integers : axes_from(0, from.size());
  Value x = builder.input(0);
  // The last axis goes first, while the rows are few: its elements are taken one by one.
  for (std::size_t index = axes.size(); index-- > 0;) {
    const std::size_t axis = axis_index(axes[index], from.size());
    Attributes attributes = {
        {"mode", node.text("mode", "nearest")},
        {"coordinates", node.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel")},
        {"rounding", node.text("nearest_mode", is_old ? "floor" : "round_prefer_floor")}};
    const double* scale = has_sizes ? nullptr : std::get_if<double>(&node.data(is_old ? 1 : 2, "scales")[index]);
    if (scale != nullptr) attributes.emplace("scale", Scalar(*scale));
    if (from[axis] != to[axis] || (scale != nullptr && *scale != 1))
      x = resize(x, static_cast<int>(axis), to[axis], attributes);
  }
  return from == to ? reshape(x, to) : x;
}

/// Supports only the form with four axes and no cache.
Value build_attention(NodeBuilder& builder) {
  const Node& node = builder.node;
  const std::array operands = {builder.input(0), builder.input(1), builder.input(2)};
  AttentionOptions options{.causal = node.integer("is_causal", 0) != 0};
  if (node.has_input(3)) options.mask = builder.input(3);
  if (node.attributes.contains("scale")) options.scale = node.real("scale", 1);
  return attention(operands[0], operands[1], operands[2], options);
}

}  // namespace

std::vector<Rule> product_rules() {
  return {{"MatMul", "matmul", "", 2, build_matmul},
          {"Gemm", "matmul", "alpha beta transA transB broadcast", 3, build_gemm},
          {"Conv ConvTranspose", "", "auto_pad dilations group kernel_shape pads strides output_padding output_shape",
           3, build_conv},
          {"Attention", "", "is_causal scale", 4, build_attention},
          {"MaxPool", "", "auto_pad ceil_mode dilations kernel_shape pads strides storage_order", 1, build_pool},
          {"AveragePool", "avg_pool", "auto_pad ceil_mode dilations kernel_shape pads strides count_include_pad", 1,
           build_pool},
          {"Resize", "",
           "mode coordinate_transformation_mode nearest_mode axes antialias keep_aspect_ratio_policy "
           "cubic_coeff_a exclude_outside extrapolation_value",
           4, build_resize}};
}

}  // namespace tilelab::internal::model
