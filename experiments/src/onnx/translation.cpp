// Translates one ONNX node into tilelab's ops.
#include "onnx/translation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

std::string dtype_name(int64_t type) {
  if (!dtype_of(type)) decline("unsupported dtype " + type_name(type));
  return type_name(type);
}

Json lengths_json(const Elements& lengths, const std::string& tensor) {
  Json list = Json::array();
  for (const Element& length : lengths) {
    if (const auto* symbol = std::get_if<std::string>(&length)) {
      list.push_back(*symbol);
    } else if (const auto* fixed = std::get_if<int64_t>(&length)) {
      list.push_back(*fixed);
    } else {
      decline("unknown shape of " + quote(tensor));
    }
  }
  return list;
}

std::optional<Json> number_json(const TensorInfo& constant) {
  if (!constant.data || constant.data->size() != 1) return std::nullopt;
  if (const auto* whole = std::get_if<int64_t>(&constant.data->front())) return Json(*whole);
  const auto* real = std::get_if<double>(&constant.data->front());
  if (real == nullptr) return std::nullopt;
  if (std::isnan(*real)) return Json("nan");
  return std::isinf(*real) ? Json(*real > 0 ? "inf" : "-inf") : Json(*real);
}

}  // namespace

class CaseWriter {
 public:
  CaseWriter(const Node& source, const Rule& its_rule) : node(source), rule(its_rule) {}

  /// Declares one of the node's inputs, and returns its name.
  Json input(std::size_t index) {
    const Elements& shape = node.shape(index);
    const std::string& name = node.input_names[index];
    const std::string dtype = dtype_name(node.input(index).type);
    json["inputs"][name] = {{"shape", lengths_json(shape, name)}, {"dtype", dtype}};
    return name;
  }

  /// Adds an op, and returns its result's name. That is not ONNX's, whose slashes can't name a file.
  Json add(const std::string& op, Json in, const Json::object_t& attributes = {}, const std::string& suffix = "") {
    std::string out = "y" + suffix;
    while (std::ranges::count(node.input_names, out) > 0) out += "_";
    Json::object_t members = {{"op", op}, {"in", std::move(in)}, {"out", out}};
    members.insert(attributes.begin(), attributes.end());
    json["ops"].push_back(std::move(members));
    return out;
  }

  void add_unary(const Json::object_t& attributes = {}) { add(rule.op, input(0), attributes); }

  const Node& node;
  const Rule& rule;
  Json json;
};

namespace {

Json pad_value(const Node& node) {
  if (node.has_input(2) && node.data(2, "value").empty()) return 0;
  if (!node.has_input(2) && !node.attributes.contains("value")) return 0;
  const auto number = number_json(node.has_input(2) ? node.input(2) : node.attributes.at("value").tensor);
  if (!number) decline("the value is not one constant number");
  return *number;
}

void write_pad(CaseWriter& writer) {
  const Node& node = writer.node;
  const std::string mode = node.attributes.contains("mode") ? node.attributes.at("mode").text : "constant";
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap")
    decline("unknown mode " + quote(mode));
  Json::object_t attributes = {{"pads", pad_amounts(node)}, {"convention", "onnx"}, {"mode", mode}};
  if (mode == "constant") {
    const Json value = pad_value(node);
    // Left out, a zero merges with the nodes that don't give one.
    const bool is_zero = value == 0 && !std::signbit(value.get<double>());
    if (!is_zero) attributes.push_back({"value", value});
  }
  writer.add_unary(attributes);
}

void write_transpose(CaseWriter& writer) { writer.add_unary({{"axes", permutation(writer.node)}}); }

void write_reshape(CaseWriter& writer) {
  writer.add_unary({{"shape", lengths_json(reshape_target(writer.node), writer.node.output_names.front())}});
}

void write_reduction(CaseWriter& writer) {
  const Integers axes = reduced_axes(writer.node);
  if (axes.empty()) decline("it reduces no axis, so it does nothing");
  writer.add_unary({{"axes", axes}, {"keepdims", writer.node.integer("keepdims", 1) != 0}});
}

Json second_operand(CaseWriter& writer) {
  const Node& node = writer.node;
  const auto number = number_json(node.input(1));
  if (!number || node.inputs.size() > 2 || node.input(1).type != node.input(0).type) return writer.input(1);
  const bool names_a_tensor = *number == Json(node.input_names[0]);
  return names_a_tensor || node.shape(1).size() > node.shape(0).size() ? writer.input(1) : *number;
}

void write_binary(CaseWriter& writer) {
  const Node& node = writer.node;
  if (node.inputs.size() < 2) decline("it has one input, so it does nothing");
  const int64_t trailing = std::ssize(node.shape(0)) - std::ssize(node.shape(1));
  if (node.integer("axis", trailing) != trailing && !number_json(node.input(1)))
    decline("it broadcasts along an inner axis, as only old opsets do");
  Json result = writer.input(0);
  for (std::size_t index = 1; index < node.inputs.size(); ++index) {
    const Json operand = index == 1 ? second_operand(writer) : writer.input(index);
    const std::string suffix = index + 1 < node.inputs.size() ? fmt::format(".{}", index) : "";
    result = writer.add(writer.rule.op, Json::array({result, operand}), {}, suffix);
  }
}

void write_unary(CaseWriter& writer) { writer.add_unary(); }

void write_cast(CaseWriter& writer) { writer.add_unary({{"dtype", dtype_name(writer.node.integer("to", 0))}}); }

void write_softmax(CaseWriter& writer) {
  const Node& node = writer.node;
  const bool flattens = node.opset < 13;
  const std::size_t rank = node.shape(0).size();
  const std::size_t first = axis_index(node.integer("axis", flattens ? 1 : -1), rank);
  Json axes;
  for (std::size_t axis = first; axis < (flattens ? rank : first + 1); ++axis) axes.push_back(axis);
  const Json::object_t over = {{"axes", axes}, {"keepdims", true}};
  const Json x = writer.input(0);
  const Json peak = writer.add("reduce_max", x, over, ".max");
  const Json shifted = writer.add("sub", Json::array({x, peak}), {}, ".shifted");
  const Json powers = writer.add("exp", shifted, {}, ".exp");
  const Json sum = writer.add("reduce_sum", powers, over, ".sum");
  writer.add("div", Json::array({powers, sum}));
}

}  // namespace

const std::vector<Rule>& rules() {
  static const std::vector<std::string> reducing = {"axes", "keepdims", "noop_with_empty_axes"};
  static const std::vector<std::string> broadcasting = {"broadcast", "axis"};
  constexpr std::size_t many = 64;
  static const std::vector<Rule> all = {{"Pad", "pad", {"paddings", "pads", "mode", "value"}, 4, write_pad},
                                        {"Transpose", "permute", {"perm"}, 1, write_transpose},
                                        {"Reshape", "reshape", {"shape", "allowzero"}, 2, write_reshape},
                                        {"ReduceSum", "reduce_sum", reducing, 2, write_reduction},
                                        {"ReduceMean", "reduce_mean", reducing, 2, write_reduction},
                                        {"ReduceMax", "reduce_max", reducing, 2, write_reduction},
                                        {"ReduceMin", "reduce_min", reducing, 2, write_reduction},
                                        {"Add", "add", broadcasting, 2, write_binary},
                                        {"Sub", "sub", broadcasting, 2, write_binary},
                                        {"Mul", "mul", broadcasting, 2, write_binary},
                                        {"Div", "div", broadcasting, 2, write_binary},
                                        {"Max", "maximum", {}, many, write_binary},
                                        {"Min", "minimum", {}, many, write_binary},
                                        {"Neg", "neg", {}, 1, write_unary},
                                        {"Abs", "abs", {}, 1, write_unary},
                                        {"Relu", "relu", {}, 1, write_unary},
                                        {"Exp", "exp", {}, 1, write_unary},
                                        {"Sqrt", "sqrt", {}, 1, write_unary},
                                        {"Cast", "cast", {"to", "saturate", "round_mode"}, 1, write_cast},
                                        {"Softmax", "softmax", {"axis"}, 1, write_softmax}};
  return all;
}

Json translate(const Node& node, const Rule& rule) {
  for (const auto& [name, value] : node.attributes) {
    // consumed_inputs was a hint on memory in the first opsets.
    if (name != "consumed_inputs" && std::ranges::count(rule.attributes, name) == 0)
      decline("unknown attribute " + quote(name));
  }
  if (node.inputs.size() > rule.max_inputs) decline("too many inputs");
  if (node.output_names.size() != 1) decline("it has not one output");
  CaseWriter writer(node, rule);
  rule.write(writer);
  return std::move(writer.json);
}

}  // namespace tilelab::internal::model
