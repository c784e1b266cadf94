// Inlines a model's local functions.
#include "onnx/reader/functions.hpp"

#include <google/protobuf/unknown_field_set.h>

#include "onnx/nodes.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

// Fields that are newer than the library's schema.
constexpr int node_overload = 8;
constexpr int function_defaults = 11;
constexpr int function_overload = 13;

template <typename Message>
std::vector<std::string> newer_field(const Message& message, int number) {
  const google::protobuf::UnknownFieldSet& unknown = message.unknown_fields();
  std::vector<std::string> values;
  for (int index = 0; index < unknown.field_count(); ++index) {
    const auto& field = unknown.field(index);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED && !field.length_delimited().empty())
      values.push_back(field.length_delimited());
  }
  return values;
}

void add_captured(const onnx::GraphProto& graph, std::vector<std::string>& names);

void add_captured(const onnx::NodeProto& node, std::vector<std::string>& names) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) add_captured(attribute.g(), names);
    for (const auto& graph : attribute.graphs()) add_captured(graph, names);
  }
}

void add_captured(const onnx::GraphProto& graph, std::vector<std::string>& names) {
  for (const auto& output : graph.output()) names.push_back(output.name());
  for (const auto& node : graph.node()) {
    names.insert(names.end(), node.input().begin(), node.input().end());
    add_captured(node, names);
  }
}

onnx::NodeProto with_captured(onnx::NodeProto node) {
  std::vector<std::string> names;
  add_captured(node, names);
  for (const std::string& name : names) node.add_input(name);
  return node;
}

class Inliner {
 public:
  explicit Inliner(const onnx::ModelProto& model) {
    for (const auto& function : model.functions())
      functions_[{function.domain(), function.name(), newer_field(function, function_overload)}] = &function;
    for (const auto& node : model.graph().node()) add(with_captured(node), opset_of(model, 1), 0);
  }

  std::vector<InlinedNode> nodes;

 private:
  void add(onnx::NodeProto node, int64_t opset, int depth) {
    constexpr int deepest = 64;
    constexpr std::size_t most_bytes = std::size_t{1} << 29;
    bytes_ += depth > 0 ? node.ByteSizeLong() : 0;
    if (++count_ > max_nodes || bytes_ > most_bytes)
      throw Error("", "with its functions inlined, the model has more than " + grouped(max_nodes) +
                          " nodes, or 512 MiB of them. Export a part of it.");
    const auto found = functions_.find({node.domain(), node.op_type(), newer_field(node, node_overload)});
    if (found == functions_.end()) return nodes.push_back({std::move(node), opset});
    if (depth == deepest)
      throw Error(
          "", "the function " + quote(node.op_type()) + " calls itself, which ONNX forbids. Export the model again.");
    add_body(node, *found->second, opset_of(*found->second, opset), depth + 1);
  }

  void add_body(const onnx::NodeProto& call, const onnx::FunctionProto& function, int64_t opset, int depth) {
    const std::string prefix =
        (call.name().empty() ? call.op_type() + "_" + std::to_string(count_) : call.name()) + "/";
    const std::string local = prefix + std::to_string(count_) + "/";  // calls may share a name
    std::map<std::string, std::string> tensors = {{"", ""}};
    for (int index = 0; index < function.input_size(); ++index)
      tensors[function.input(index)] = index < call.input_size() ? call.input(index) : "";
    for (int index = 0; index < std::min(function.output_size(), call.output_size()); ++index) {
      if (!call.output(index).empty()) tensors[function.output(index)] = call.output(index);
    }
    std::map<std::string, onnx::AttributeProto> given;
    for (const std::string& bytes : newer_field(function, function_defaults)) {
      if (onnx::AttributeProto fallback; fallback.ParseFromString(bytes)) given[fallback.name()] = fallback;
    }
    for (const auto& attribute : call.attribute()) given[attribute.name()] = attribute;

    for (int index = 0; index < function.node_size(); ++index) {
      const onnx::NodeProto& inner = function.node(index);
      onnx::NodeProto node = with_captured(inner);
      node.set_name(prefix + (inner.name().empty() ? inner.op_type() + "_" + std::to_string(index) : inner.name()));
      for (auto* names : {node.mutable_input(), node.mutable_output()}) {
        for (std::string& name : *names) name = tensors.emplace(name, local + name).first->second;
      }
      node.clear_attribute();
      for (const auto& attribute : inner.attribute()) {
        const std::string& reference = attribute.ref_attr_name();
        if (!reference.empty() && !given.contains(reference)) continue;
        (*node.add_attribute() = reference.empty() ? attribute : given.at(reference)).set_name(attribute.name());
      }
      add(std::move(node), opset, depth);
    }
  }

  /// By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::vector<std::string>>, const onnx::FunctionProto*> functions_;
  int64_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<InlinedNode> inlined_nodes(const onnx::ModelProto& model) { return Inliner(model).nodes; }

}  // namespace tilelab::internal::model
