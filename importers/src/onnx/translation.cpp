// Translates one ONNX node into tilelab's ops.
#include "onnx/translation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "onnx/case_writer.hpp"
#include "onnx/composites.hpp"
#include "onnx/shapes.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

using List = Json::array_t;

void write_unary(CaseWriter& writer) { writer.add_unary(); }

void write_view(CaseWriter& writer) {
  const Json x = writer.input(0);
  writer.add("reshape", x, {{"shape", writer.result_shape()}});
}

void write_pad(CaseWriter& writer) {
  const Node& node = writer.node;
  const std::string mode = node.text("mode", "constant");
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap")
    decline("unknown mode " + quote(mode));
  Json::object_t attributes = {{"pads", pad_amounts(node)}, {"convention", "onnx"}, {"mode", mode}};
  const bool has_value = node.has_input(2) ? node.shape(2) != elements({0}) : node.attributes.contains("value");
  if (mode != "constant" || !has_value) return writer.add_unary(attributes);
  const auto value = writer.number(node.has_input(2) ? node.input(2) : node.attributes.at("value").tensor);
  if (!value) {
    writer.add("pad", List{writer.input(0), writer.input(2)}, attributes);
    return;
  }
  // Left out, a zero merges with the nodes that don't give one.
  if (*value != 0 || std::signbit(value->get<double>())) attributes.push_back({"value", *value});
  writer.add_unary(attributes);
}

void write_transpose(CaseWriter& writer) { writer.add_unary({{"axes", permutation(writer.node)}}); }

void write_reshape(CaseWriter& writer) {
  writer.add_unary({{"shape", lengths_json(reshape_target(writer.node), writer.node.output_names.front())}});
}

void write_expand(CaseWriter& writer) {
  const Node& node = writer.node;
  writer.add_unary(
      {{"shape", lengths_json(broadcast_lengths(node.shape(0), node.data(1, "shape")), node.output_names.front())}});
}

Json add_slice(CaseWriter& writer, const std::vector<SlicedAxis>& slices, const std::string& suffix = "") {
  Elements starts;
  Elements ends;
  List axes;
  List steps;
  for (const SlicedAxis& slice : slices) {
    starts.push_back(slice.start);
    ends.push_back(slice.end);
    axes.emplace_back(slice.axis);
    steps.emplace_back(slice.step);
  }
  const std::string& result = writer.node.output_names.front();
  return writer.add("slice", writer.input(0),
                    {{"starts", lengths_json(starts, result)},
                     {"ends", lengths_json(ends, result)},
                     {"axes", axes},
                     {"steps", steps}},
                    suffix);
}

/// Going backwards from before the axis, ONNX starts at the first element, where `slice`, like Python, takes nothing.
void clamp_start(SlicedAxis& slice, const Element& length) {
  const auto* start = std::get_if<int64_t>(&slice.start);
  const auto* end = std::get_if<int64_t>(&slice.end);
  if (slice.step > 0 || start == nullptr || *start >= -1 || end == nullptr || *end >= -1) return;
  if (const auto* symbol = std::get_if<std::string>(&length))
    decline(fmt::format("where it starts depends on the open dimension {}. Give it a value: {} {}=N", quote(*symbol),
                        option_name("symbols"), shortened(*symbol)));
  if (const auto* fixed = std::get_if<int64_t>(&length)) slice.start = slice.within(*fixed).first;
}

void write_slice(CaseWriter& writer) {
  std::vector<SlicedAxis> slices = sliced_axes(writer.node);
  for (SlicedAxis& slice : slices) clamp_start(slice, writer.node.shape(0)[slice.axis]);
  add_slice(writer, slices);
}

void write_split(CaseWriter& writer) {
  int64_t start = 0;
  std::size_t part = 0;
  for (const int64_t size : split_sizes(writer.node)) {
    const int64_t end = checked_add(start, size);
    writer.add_output(add_slice(writer, {{writer.node.axis(0), start, end}}, std::to_string(part++)));
    start = end;
  }
}

/// As exporters write x[:, 0].
void write_gather(CaseWriter& writer) {
  const Node& node = writer.node;
  if (!node.input(1).data || node.input(1).data->size() != 1) decline("unsupported op");
  const int64_t index = integers(*node.input(1).data).front();
  const Json part =
      add_slice(writer, {{node.axis(0), index, index == -1 ? INT64_MAX : checked_add(index, 1)}}, ".part");
  writer.add("reshape", part, {{"shape", writer.result_shape()}});
}

void write_concat(CaseWriter& writer) {
  List inputs;
  for (std::size_t index = 0; index < writer.node.inputs.size(); ++index) inputs.push_back(writer.input(index));
  writer.add("concat", inputs, {{"axis", writer.node.axis(1)}});
}

void write_reduction(CaseWriter& writer) {
  const Integers axes = reduced_axes(writer.node);
  if (axes.empty()) return write_view(writer);
  writer.add_unary({{"axes", axes}, {"keepdims", writer.node.integer("keepdims", 1) != 0}});
}

void write_global_pool(CaseWriter& writer) {
  writer.add_unary({{"axes", axes_from(2, writer.node.shape(0).size())}, {"keepdims", true}});
}

void require_trailing_broadcast(const CaseWriter& writer) {
  const Node& node = writer.node;
  const int64_t trailing = std::ssize(node.shape(0)) - std::ssize(node.shape(1));
  if (node.integer("axis", trailing) != trailing && node.integer("broadcast", 1) != 0 && !writer.number(node.input(1)))
    decline("it broadcasts along an inner axis, as only old opsets do");
}

void write_binary(CaseWriter& writer) {
  const Node& node = writer.node;
  if (node.inputs.size() < 2) return write_view(writer);
  require_trailing_broadcast(writer);
  Json result;
  for (std::size_t index = 1; index < node.inputs.size(); ++index) {
    const std::string suffix = index + 1 < node.inputs.size() ? fmt::format(".{}", index) : "";
    result =
        writer.add(writer.rule.op, index == 1 ? writer.operands(0) : List{result, writer.input(index)}, {}, suffix);
  }
}

void write_where(CaseWriter& writer) {
  const Json condition = writer.input(0);
  const List values = writer.operands(1);
  writer.add("where", List{condition, values[0], values[1]});
}

void write_not(CaseWriter& writer) { writer.add("equal", List{writer.input(0), false}); }

void write_and(CaseWriter& writer) {
  require_trailing_broadcast(writer);
  writer.add("where", List{writer.input(0), writer.input(1), false});
}

void write_or(CaseWriter& writer) {
  require_trailing_broadcast(writer);
  writer.add("where", List{writer.input(0), true, writer.input(1)});
}

/// An absent bound is the dtype's finite limit, so an infinity never passes it.
void write_clip(CaseWriter& writer) {
  const Node& node = writer.node;
  Json x = writer.input(0);
  const DType dtype = parse_dtype(writer.dtype(node.input(0).type));
  const auto limit = [&](const std::string& name, std::size_t index, double sign) -> std::optional<Json> {
    if (node.has_input(index)) return writer.operand(index, 0);
    if (!is_float(dtype))
      return node.attributes.contains(name) ? writer.number(node.attributes.at(name).tensor) : std::nullopt;
    const double far = largest_finite(dtype);
    const double bound = std::clamp(node.real(name, sign * far), -far, far);
    return writer.number({float_code, Elements{}, Elements{bound}});
  };
  const auto low = limit("min", 1, -1);
  const auto high = limit("max", 2, 1);
  if (low) x = writer.add("maximum", List{x, *low}, {}, high ? ".low" : "");
  if (high) writer.add("minimum", List{x, *high});
  if (!low && !high) write_view(writer);
}

void write_pow(CaseWriter& writer) {
  const auto exponent = writer.number(writer.node.input(1));
  if (!exponent) decline("its exponent is not one constant number");
  const bool adds_axes = writer.node.shape(1).size() > writer.node.shape(0).size();
  const Json power = writer.add("pow", List{writer.input(0), *exponent}, {}, adds_axes ? ".power" : "");
  if (adds_axes) writer.add("reshape", power, {{"shape", writer.result_shape()}});
}

void write_gelu(CaseWriter& writer) { writer.add_unary({{"approximate", writer.node.text("approximate", "none")}}); }

void write_cast(CaseWriter& writer) {
  const int64_t from = writer.node.input(0).type;
  const int64_t to = writer.node.outputs.front().type;
  // A cast that only the deployed dtype makes idle is no fault of the model's.
  if (from != to && writer.dtype(from) == writer.dtype(to)) return write_view(writer);
  writer.add_unary({{"dtype", writer.dtype(to)}});
}

/// Before opset 13, it runs over every axis from `axis` on.
void write_softmax(CaseWriter& writer) {
  const Node& node = writer.node;
  const Elements& shape = node.shape(0);
  const std::size_t axis = node.axis(node.opset < 13 ? 1 : -1);
  if (node.opset >= 13 || axis + 1 == shape.size()) return writer.add_unary({{"axis", axis}});
  const Json x = writer.input(0);
  Json rows = lengths_json({shape.begin(), shape.begin() + static_cast<int64_t>(axis)}, node.input_names[0]);
  rows.push_back(-1);
  const Json result = writer.add("softmax", writer.add("reshape", x, {{"shape", rows}}, ".rows"), {}, ".flat");
  writer.add("reshape", result, {{"shape", writer.result_shape()}});
}

/// The mean and the inverse deviation, which a model that trains asks for.
void add_statistics(CaseWriter& writer, const Json& axes) {
  const Json::object_t over = {{"axes", axes}, {"keepdims", true}};
  const Json::object_t stashed = {{"dtype", writer.dtype(float_code)}};
  const Json x = writer.add("cast", writer.input(0), {{"dtype", "fp32"}}, ".wide");
  const Json mean = writer.add("reduce_mean", x, over, ".wide_mean");
  const auto is_needed = [&](std::size_t output) { return std::ranges::count(writer.node.needed_outputs, output) > 0; };
  if (is_needed(1)) writer.add_output(writer.add("cast", mean, stashed, ".mean"));
  if (!is_needed(2)) return;
  const Json centered = writer.add("sub", List{x, mean}, {}, ".centered");
  const Json variance =
      writer.add("reduce_mean", writer.add("mul", List{centered, centered}, {}, ".squares"), over, ".variance");
  const Json guarded = writer.add("add", List{variance, writer.node.real("epsilon", 1e-5)}, {}, ".guarded");
  writer.add_output(writer.add("cast", writer.add("rsqrt", guarded, {}, ".wide_scale"), stashed, ".scale"));
}

void write_norm(CaseWriter& writer) {
  const Node& node = writer.node;
  const Json axes = axes_from(node.axis(-1), node.shape(0).size());
  List inputs = {writer.input(0), writer.input(1)};
  if (node.has_input(2)) inputs.push_back(writer.input(2));
  const Json result = writer.add(writer.rule.op, inputs, {{"axes", axes}, {"epsilon", node.real("epsilon", 1e-5)}});
  if (node.needed_outputs.size() == 1) return;
  writer.add_output(result);
  add_statistics(writer, axes);
}

void write_instance_norm(CaseWriter& writer) {
  const std::size_t rank = writer.node.shape(0).size();
  if (rank < 3) decline("it has no axis after the channels");
  Integers channels(rank - 1, 1);
  channels[0] = -1;
  const List inputs = {writer.input(0), writer.add("reshape", writer.input(1), {{"shape", channels}}, ".scale"),
                       writer.add("reshape", writer.input(2), {{"shape", channels}}, ".shift")};
  writer.add("layer_norm", inputs, {{"axes", axes_from(2, rank)}, {"epsilon", writer.node.real("epsilon", 1e-5)}});
}

void write_dropout(CaseWriter& writer) {
  if (writer.node.has_input(2) && writer.node.input(2).data != elements({0})) decline("it may be training");
  write_view(writer);
}

std::vector<Rule> direct_rules() {
  static const std::vector<std::string> reducing = {"axes", "keepdims", "noop_with_empty_axes"};
  static const std::vector<std::string> broadcasting = {"broadcast", "axis"};
  static const std::vector<std::string> norming = {"axis", "epsilon", "stash_type"};
  constexpr std::size_t many = 1024;
  return {{"Pad", "pad", {"paddings", "pads", "mode", "value"}, 4, write_pad},
          {"Transpose", "permute", {"perm"}, 1, write_transpose},
          {"Reshape", "reshape", {"shape", "allowzero"}, 2, write_reshape},
          {"Flatten", "reshape", {"axis"}, 1, write_view},
          {"Squeeze", "reshape", {"axes"}, 2, write_view},
          {"Unsqueeze", "reshape", {"axes"}, 2, write_view},
          {"Identity", "reshape", {}, 1, write_view},
          {"Dropout", "reshape", {"ratio", "seed", "is_test"}, 3, write_dropout},
          {"Slice", "slice", {"starts", "ends", "axes"}, 5, write_slice},
          {"Split", "slice", {"axis", "split", "num_outputs"}, 2, write_split},
          {"Gather", "slice", {"axis"}, 2, write_gather},
          {"Concat", "concat", {"axis"}, many, write_concat},
          {"Expand", "broadcast_to", {}, 2, write_expand},
          {"ReduceSum", "reduce_sum", reducing, 2, write_reduction},
          {"ReduceMean", "reduce_mean", reducing, 2, write_reduction},
          {"ReduceMax", "reduce_max", reducing, 2, write_reduction},
          {"ReduceMin", "reduce_min", reducing, 2, write_reduction},
          {"GlobalAveragePool", "reduce_mean", {}, 1, write_global_pool},
          {"GlobalMaxPool", "reduce_max", {}, 1, write_global_pool},
          {"Add", "add", broadcasting, 2, write_binary},
          {"Sum", "add", {}, many, write_binary},
          {"Sub", "sub", broadcasting, 2, write_binary},
          {"Mul", "mul", broadcasting, 2, write_binary},
          {"Div", "div", broadcasting, 2, write_binary},
          {"Max", "maximum", {}, many, write_binary},
          {"Min", "minimum", {}, many, write_binary},
          {"Equal", "equal", broadcasting, 2, write_binary},
          {"Less", "less", broadcasting, 2, write_binary},
          {"LessOrEqual", "less_equal", {}, 2, write_binary},
          {"Greater", "greater", broadcasting, 2, write_binary},
          {"GreaterOrEqual", "greater_equal", {}, 2, write_binary},
          {"Where", "where", {}, 3, write_where},
          {"Not", "equal", {}, 1, write_not},
          {"And", "where", broadcasting, 2, write_and},
          {"Or", "where", broadcasting, 2, write_or},
          {"Clip", "clip", {"min", "max"}, 3, write_clip},
          {"Pow", "pow", broadcasting, 2, write_pow},
          {"Neg", "neg", {}, 1, write_unary},
          {"Abs", "abs", {}, 1, write_unary},
          {"Relu", "relu", {}, 1, write_unary},
          {"Exp", "exp", {}, 1, write_unary},
          {"Log", "log", {}, 1, write_unary},
          {"Sqrt", "sqrt", {}, 1, write_unary},
          {"Reciprocal", "reciprocal", {}, 1, write_unary},
          {"Sigmoid", "sigmoid", {}, 1, write_unary},
          {"Tanh", "tanh", {}, 1, write_unary},
          {"Erf", "erf", {}, 1, write_unary},
          {"Softplus", "softplus", {}, 1, write_unary},
          {"Gelu", "gelu", {"approximate"}, 1, write_gelu},
          {"Cast", "cast", {"to", "saturate", "round_mode"}, 1, write_cast},
          {"CastLike", "cast", {"saturate", "round_mode"}, 2, write_cast},
          {"Softmax", "softmax", {"axis"}, 1, write_softmax},
          {"LayerNormalization", "layer_norm", norming, 3, write_norm},
          {"RMSNormalization", "rms_norm", norming, 2, write_norm},
          {"InstanceNormalization", "layer_norm", {"epsilon"}, 3, write_instance_norm}};
}

}  // namespace

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all = [] {
    std::vector<Rule> joined = direct_rules();
    std::ranges::move(composite_rules(), std::back_inserter(joined));
    return joined;
  }();
  return all;
}

Json translate(const Node& node, const Rule& rule, std::optional<DType> floats) {
  for (const auto& [name, value] : node.attributes) {
    // consumed_inputs was a hint on memory in the first opsets.
    if (name != "consumed_inputs" && std::ranges::count(rule.attributes, name) == 0)
      decline("unknown attribute " + quote(name));
  }
  if (node.inputs.size() > rule.max_inputs) decline("too many inputs");
  if (node.output_names.empty()) decline("it has no output");
  CaseWriter writer(node, rule, floats);
  writer.json["inputs"] = Json::object();
  rule.write(writer);
  if (node.needed_outputs.size() != writer.json.value("outputs", Json::array({0})).size())
    decline("it has outputs that tilelab doesn't make");
  return std::move(writer.json);
}

}  // namespace tilelab::internal::model
