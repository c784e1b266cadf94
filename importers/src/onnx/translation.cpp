// The ONNX ops that are one of tilelab's, or nearly so.
#include "onnx/translation.hpp"

#include <fmt/core.h>

#include <tilelab/normalize.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/reduce.hpp>
#include <tilelab/selection.hpp>
#include <utility>

#include "onnx/shapes.hpp"
#include "suite/graph_writer.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

Value build_unary(NodeBuilder& builder) { return builder.apply({builder.input(0)}); }

Value build_view(NodeBuilder& builder) {
  const Value x = builder.input(0);
  return reshape(x, builder.result_shape());
}

Value build_pad(NodeBuilder& builder) {
  const Node& node = builder.node;
  const std::string mode = node.text("mode", "constant");
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap")
    decline("unknown mode " + quote(mode));
  Attributes attributes = {{"pads", pad_amounts(node)}, {"convention", "onnx"}, {"mode", mode}};
  const bool has_value = node.has_input(2) ? node.shape(2) != elements({0}) : node.attributes.contains("value");
  if (mode == "constant" && has_value) {
    const auto value = builder.number(node.has_input(2) ? node.input(2) : node.attributes.at("value").tensor);
    if (!value) return builder.apply({builder.input(0), builder.input(2)}, attributes);
    attributes["value"] = *value;
  }
  return builder.apply({builder.input(0)}, attributes);
}

Value build_transpose(NodeBuilder& builder) { return permute(builder.input(0), permutation(builder.node)); }

Value build_reshape(NodeBuilder& builder) {
  const DimList shape = dim_list(reshape_target(builder.node), builder.node.output_names.front());
  return reshape(builder.input(0), shape);
}

Value build_expand(NodeBuilder& builder) {
  const DimList shape = dim_list(expanded(builder.node), builder.node.output_names.front());
  return broadcast_to(builder.input(0), shape);
}

/// In a backward slice that starts before the axis, ONNX takes the first element. `slice`, like Python, takes nothing.
void clamp_start(SlicedAxis& slice, const Element& length) {
  const auto* start = std::get_if<int64_t>(&slice.start);
  const auto* end = std::get_if<int64_t>(&slice.end);
  if (slice.step > 0 || start == nullptr || *start >= -1 || end == nullptr || *end >= -1) return;
  if (const auto* symbol = std::get_if<std::string>(&length))
    decline("where it starts depends on " + open_dimension_text(*symbol));
  if (const auto* fixed = std::get_if<int64_t>(&length)) slice.start = slice.within(*fixed).first;
}

Value build_slice(NodeBuilder& builder) {
  std::vector<SlicedAxis> slices = sliced_axes(builder.node);
  for (SlicedAxis& slice : slices) clamp_start(slice, builder.node.shape(0)[slice.axis]);
  return sliced_input(builder, slices);
}

Value build_split(NodeBuilder& builder) {
  std::optional<Value> part;
  int64_t end = 0;
  for (const int64_t size : split_sizes(builder.node)) {
    if (part) builder.give(*part);
    const int64_t start = std::exchange(end, checked_add(end, size));
    part = sliced_input(builder, {{builder.node.axis(0), start, end}});
  }
  return part.value();
}

Value build_concat(NodeBuilder& builder) {
  std::vector<Value> inputs;
  for (std::size_t index = 0; index < builder.node.inputs.size(); ++index) inputs.push_back(builder.input(index));
  return concat(inputs, static_cast<int>(builder.node.axis(1)));
}

Value build_reduction(NodeBuilder& builder) {
  const Integers axes = reduced_axes(builder.node);
  if (axes.empty()) return build_view(builder);
  return builder.apply({builder.input(0)}, {{"axes", axes}, {"keepdims", builder.node.integer("keepdims", 1) != 0}});
}

Value build_global_pool(NodeBuilder& builder) {
  return builder.apply({builder.input(0)}, {{"axes", axes_from(2, builder.node.shape(0).size())}, {"keepdims", true}});
}

void require_trailing_broadcast(const NodeBuilder& builder) {
  const Node& node = builder.node;
  const int64_t trailing = std::ssize(node.shape(0)) - std::ssize(node.shape(1));
  if (node.integer("axis", trailing) != trailing && node.integer("broadcast", 1) != 0 && !builder.number(node.input(1)))
    decline("it broadcasts along an inner axis, as only old opsets do");
}

Value build_binary(NodeBuilder& builder) {
  if (builder.node.inputs.size() < 2) return build_view(builder);
  require_trailing_broadcast(builder);
  Value result = builder.apply(builder.operands(0));
  for (std::size_t index = 2; index < builder.node.inputs.size(); ++index)
    result = builder.apply({result, builder.input(index)});
  return result;
}

Value build_logical(NodeBuilder& builder) {
  require_trailing_broadcast(builder);
  return builder.apply({builder.input(0), builder.input(1)});
}

Value build_where(NodeBuilder& builder) {
  const Value condition = builder.input(0);
  const std::vector<ValueOrNumber> values = builder.operands(1);
  return where(condition, values[0], values[1]);
}

/// An absent bound is the dtype's finite limit, so an infinity is always clipped.
Value build_clip(NodeBuilder& builder) {
  const Node& node = builder.node;
  const Value x = builder.input(0);
  const DType dtype = builder.dtype(node.input(0).type);
  const auto limit = [&](const std::string& name, std::size_t index, double sign) -> std::optional<ValueOrNumber> {
    if (node.has_input(index)) return builder.operand(index, 0);
    if (!is_float(dtype))
      return node.attributes.contains(name) ? builder.number(node.attributes.at(name).tensor) : std::nullopt;
    const double far = largest_finite(dtype);
    return std::clamp(node.real(name, sign * far), -far, far);
  };
  const auto low = limit("min", 1, -1);
  const auto high = limit("max", 2, 1);
  if (low) return high ? clip(x, *low, *high) : maximum(x, *low);
  return high ? minimum(x, *high) : build_view(builder);
}

Value build_pow(NodeBuilder& builder) {
  const auto exponent = builder.number(builder.node.input(1));
  if (!exponent) decline("its exponent is not one constant number");
  const Value power = pow(builder.input(0), *exponent);
  return builder.node.shape(1).size() > builder.node.shape(0).size() ? reshape(power, builder.result_shape()) : power;
}

Value build_gelu(NodeBuilder& builder) {
  return builder.apply({builder.input(0)}, {{"approximate", builder.node.text("approximate", "none")}});
}

Value build_cast(NodeBuilder& builder) {
  const int64_t from = builder.node.input(0).type;
  const int64_t to = builder.node.outputs.front().type;
  // A cast that is a no-op only in the deployed dtype is no fault of the model's, so it becomes a view.
  if (from != to && builder.dtype(from) == builder.dtype(to)) return build_view(builder);
  return cast(builder.input(0), builder.dtype(to));
}

/// Before opset 13, Softmax runs over every axis from `axis` on.
Value build_softmax(NodeBuilder& builder) {
  const Node& node = builder.node;
  const Elements& shape = node.shape(0);
  const auto axis = static_cast<int>(node.axis(node.opset < 13 ? 1 : -1));
  const Value x = builder.input(0);
  if (node.opset >= 13 || axis + 1 == std::ssize(shape)) return softmax(x, axis);
  DimList rows = dim_list({shape.begin(), shape.begin() + axis}, node.input_names[0]);
  rows.entries.emplace_back(-1);
  return reshape(softmax(reshape(x, rows), -1), builder.result_shape());
}

Value build_norm(NodeBuilder& builder) {
  const Node& node = builder.node;
  const ReduceOptions rows{axes_from(node.axis(-1), node.shape(0).size()), true};
  const double epsilon = node.real("epsilon", 1e-5);
  std::vector<ValueOrNumber> inputs = {builder.input(0), builder.input(1)};
  if (node.has_input(2)) inputs.emplace_back(builder.input(2));
  Value result = builder.apply(inputs, {{"axes", *rows.axes}, {"epsilon", Scalar(epsilon)}});
  if (node.needed_outputs.size() == 1) return result;

  // A model that trains asks for the mean, or the inverse deviation, or both.
  builder.give(result);
  const DType stashed = builder.dtype(float_code);
  const Value x = cast(builder.input(0), DType::fp32);
  const Value mean = reduce_mean(x, rows);
  if (node.needed_outputs.back() == 1) return cast(mean, stashed);
  if (node.needed_outputs[1] == 1) builder.give(cast(mean, stashed));
  const Value centered = x - mean;
  return cast(rsqrt(reduce_mean(centered * centered, rows) + epsilon), stashed);
}

Value build_dropout(NodeBuilder& builder) {
  if (builder.node.has_input(2) && builder.node.input(2).data != elements({0})) decline("it may be training");
  return build_view(builder);
}

std::vector<Rule> direct_rules() {
  constexpr std::size_t many = 1024;
  return {{"Pad", "", "paddings pads mode value", 4, build_pad},
          {"Transpose", "permute", "perm", 1, build_transpose},
          {"Reshape", "", "shape allowzero", 2, build_reshape},
          {"Flatten", "reshape", "axis", 1, build_view},
          {"Squeeze Unsqueeze", "reshape", "axes", 2, build_view},
          {"Identity", "reshape", "", 1, build_view},
          {"Dropout", "reshape", "ratio seed is_test", 3, build_dropout},
          {"Slice", "", "starts ends axes", 5, build_slice},
          {"Split", "slice", "axis split num_outputs", 2, build_split},
          {"Concat", "", "axis", many, build_concat},
          {"Expand", "broadcast_to", "", 2, build_expand},
          {"ReduceSum ReduceMean ReduceMax ReduceMin", "", "axes keepdims noop_with_empty_axes", 2, build_reduction},
          {"GlobalAveragePool", "reduce_mean", "", 1, build_global_pool},
          {"GlobalMaxPool", "reduce_max", "", 1, build_global_pool},
          {"Add Sub Mul Div Equal Less Greater", "", "broadcast axis", 2, build_binary},
          {"Sum", "add", "", many, build_binary},
          {"Max", "maximum", "", many, build_binary},
          {"Min", "minimum", "", many, build_binary},
          {"LessOrEqual", "less_equal", "", 2, build_binary},
          {"GreaterOrEqual", "greater_equal", "", 2, build_binary},
          {"Where", "", "", 3, build_where},
          {"Not", "logical_not", "", 1, build_unary},
          {"And", "logical_and", "broadcast axis", 2, build_logical},
          {"Or", "logical_or", "broadcast axis", 2, build_logical},
          {"Clip", "", "min max", 3, build_clip},
          {"Pow", "", "broadcast axis", 2, build_pow},
          {"Neg Abs Relu Exp Log Sqrt Reciprocal Sigmoid Tanh Erf Softplus", "", "", 1, build_unary},
          {"Floor Ceil Round Sign Sin Cos", "", "", 1, build_unary},
          {"Xor", "not_equal", "broadcast axis", 2, build_logical},
          {"Gelu", "", "approximate", 1, build_gelu},
          {"Cast", "", "to saturate round_mode", 1, build_cast},
          {"CastLike", "cast", "saturate round_mode", 2, build_cast},
          {"Softmax", "", "axis", 1, build_softmax},
          {"LayerNormalization", "layer_norm", "axis epsilon stash_type", 3, build_norm},
          {"RMSNormalization", "rms_norm", "axis epsilon stash_type", 2, build_norm}};
}

}  // namespace

Value sliced_input(NodeBuilder& builder, const std::vector<SlicedAxis>& slices) {
  Elements starts;
  Elements ends;
  Integers axes;
  Integers steps;
  for (const SlicedAxis& slice : slices) {
    starts.push_back(slice.start);
    ends.push_back(slice.end);
    axes.push_back(static_cast<int64_t>(slice.axis));
    steps.push_back(slice.step);
  }
  const std::string& result = builder.node.output_names.front();
  const Value x = builder.input(0);
  return slice(x, dim_list(starts, result), dim_list(ends, result), {axes, steps});
}

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = [] {
    std::vector<Rule> rows = direct_rules();
    for (const auto more : {composite_rules, product_rules, index_rules})
      std::ranges::move(more(), std::back_inserter(rows));
    std::vector<Rule> each;
    for (const Rule& row : rows) {
      for (const std::string_view type : split(row.op_type, " "))
        each.push_back(
            {std::string(type), row.op.empty() ? snake_case(type) : row.op, row.attributes, row.max_inputs, row.build});
    }
    return each;
  }();
  return all;
}

Function translate(const Node& node, const Rule& rule, std::optional<DType> floats) {
  for (const auto& [name, value] : node.attributes) {
    // consumed_inputs was a hint on memory in the first opsets.
    if (name != "consumed_inputs" && (name.empty() || std::ranges::count(split(rule.attributes, " "), name) == 0))
      decline("unknown attribute " + quote(name));
  }
  if (node.inputs.size() > rule.max_inputs) decline("too many inputs");
  if (node.output_names.empty()) decline("it has no output");
  NodeBuilder builder(node, rule, floats);
  builder.give(rule.build(builder));
  if (node.needed_outputs.size() != output_names(builder.function).size() ||
      (node.op_type != "Split" && node.needed_outputs.back() > 2))
    decline("it has outputs that tilelab doesn't make");
  return builder.function;
}

}  // namespace tilelab::internal::model
