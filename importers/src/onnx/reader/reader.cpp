// Reads an ONNX file into plain structs. This folder is a module of its own, so it uses nothing of nodes.cpp.

#include <google/protobuf/stubs/logging.h>
#include <onnx/shape_inference/implementation.h>

#include <cstring>
#include <memory>
#include <set>

#include "onnx/nodes.hpp"
#include "onnx/reader/functions.hpp"

namespace tilelab::internal::model {
namespace {

using Proto = onnx::TensorProto;

constexpr int library_opset = 17;

template <typename Stored, typename Wide, typename Typed>
Elements stored_elements(const Proto& tensor, const Typed& typed) {
  const std::string& raw = tensor.raw_data();
  std::vector<Stored> values(raw.size() / sizeof(Stored));
  if (!values.empty()) std::memcpy(values.data(), raw.data(), values.size() * sizeof(Stored));
  for (const auto value : typed) values.push_back(static_cast<Stored>(value));
  Elements result;
  for (const Stored value : values) result.emplace_back(static_cast<Wide>(value));
  return result;
}

Elements half_elements(const Proto& tensor, DType dtype) {
  Elements result = stored_elements<uint16_t, int64_t>(tensor, tensor.int32_data());
  for (Element& element : result) element = to_number(static_cast<Bits>(std::get<int64_t>(element)), dtype);
  return result;
}

std::optional<Elements> elements_of(const Proto& tensor) {
  switch (tensor.data_type()) {
    case Proto::FLOAT:
      return stored_elements<float, double>(tensor, tensor.float_data());
    case Proto::DOUBLE:
      return stored_elements<double, double>(tensor, tensor.double_data());
    case Proto::FLOAT16:
      return half_elements(tensor, DType::fp16);
    case Proto::BFLOAT16:
      return half_elements(tensor, DType::bf16);
    case Proto::INT8:
      return stored_elements<int8_t, int64_t>(tensor, tensor.int32_data());
    case Proto::BOOL:
    case Proto::UINT8:
      return stored_elements<uint8_t, int64_t>(tensor, tensor.int32_data());
    case Proto::INT16:
      return stored_elements<int16_t, int64_t>(tensor, tensor.int32_data());
    case Proto::UINT16:
      return stored_elements<uint16_t, int64_t>(tensor, tensor.int32_data());
    case Proto::INT32:
      return stored_elements<int32_t, int64_t>(tensor, tensor.int32_data());
    case Proto::UINT32:
      return stored_elements<uint32_t, int64_t>(tensor, tensor.uint64_data());
    case Proto::INT64:
      return stored_elements<int64_t, int64_t>(tensor, tensor.int64_data());
    default:
      return std::nullopt;
  }
}

TensorInfo facts_of(const Proto& tensor) {
  TensorInfo tensor_info{tensor.data_type(), Elements(tensor.dims().begin(), tensor.dims().end())};
  int64_t count = 1;
  for (const int64_t length : tensor.dims()) {
    if (length < 0) return {tensor_info.type};
    if (length > max_constant_elements || (count *= length) > max_constant_elements) return tensor_info;
  }
  if (tensor.data_location() == Proto::EXTERNAL || std::ssize(tensor.raw_data()) > count * 8) return tensor_info;
  if (auto data = elements_of(tensor); data && std::ssize(*data) == count) tensor_info.data = std::move(data);
  return tensor_info;
}

TensorInfo facts_of(const onnx::TypeProto& type) {
  TensorInfo tensor_info{type.tensor_type().elem_type()};
  if (!type.tensor_type().has_shape()) return tensor_info;
  tensor_info.shape.emplace();
  for (const auto& dim : type.tensor_type().shape().dim()) {
    Element& length = tensor_info.shape->emplace_back();
    if (dim.has_dim_value() && dim.dim_value() >= 0) length = dim.dim_value();
    if (!dim.dim_param().empty()) length = dim.dim_param();
  }
  return tensor_info;
}

Property property_of(const onnx::AttributeProto& attribute) {
  Property property{.integers = {attribute.ints().begin(), attribute.ints().end()}, .text = attribute.s()};
  const Elements floats(attribute.floats().begin(), attribute.floats().end());
  if (attribute.has_t()) {
    property.tensor = facts_of(attribute.t());
  } else if (attribute.has_f() || attribute.type() == onnx::AttributeProto::FLOAT) {
    property.tensor = {float_code, Elements{}, Elements{double{attribute.f()}}};
  } else if (attribute.has_i() || attribute.type() == onnx::AttributeProto::INT) {
    property.integers = {attribute.i()};
    property.tensor = {int64_code, Elements{}, elements(property.integers)};
  } else if (!floats.empty()) {
    property.tensor = {float_code, Elements{std::ssize(floats)}, floats};
  } else if (attribute.type() == onnx::AttributeProto::INTS) {
    property.tensor = {int64_code, Elements{std::ssize(property.integers)}, elements(property.integers)};
  }
  return property;
}

Node node_of(const onnx::NodeProto& proto, int64_t opset) {
  Node node{.name = proto.name(),
            .op_type = proto.op_type(),
            .domain = is_own_domain(proto.domain()) ? "" : proto.domain(),
            .opset = opset,
            .input_names = {proto.input().begin(), proto.input().end()},
            .output_names = {proto.output().begin(), proto.output().end()}};
  for (const auto& attribute : proto.attribute()) {
    node.has_subgraph = node.has_subgraph || attribute.has_g() || attribute.graphs_size() > 0;
    node.attributes[attribute.name()] = property_of(attribute);
  }
  return node;
}

/// Whether the library's newest opset gives the node the same shape. Attributes added since then fail `Verify`.
bool may_clamp(const Node& node) {
  static const std::set<std::string> changed = {"DFT", "OptionalGetElement", "OptionalHasElement"};
  return !changed.contains(node.op_type) && (node.op_type != "GridSample" || node.inputs.at(0).shape->size() == 4);
}

/// The library divides by some attributes, and indexes by some ranks, without checking them.
bool is_safe_to_infer(const Node& node) {
  if (node.op_type == "STFT" && !node.attributes.contains("onesided")) return false;  // the library's default is wrong
  const auto is_at_least = [&](const char* name, int64_t least) {
    const auto is_in_range = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
    return !node.attributes.contains(name) || std::ranges::all_of(node.attributes.at(name).integers, is_in_range);
  };
  if (!is_at_least("strides", 1) || !is_at_least("group", 1) || !is_at_least("blocksize", 1)) return false;
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    if (node.has_input(index) && (node.inputs[index].type == 0 || !node.inputs[index].shape)) return false;
  }
  const int64_t rank = std::ssize(*node.inputs[0].shape);
  if (node.op_type == "LayerNormalization") return rank > 0 && is_at_least("axis", -rank);
  if (node.op_type == "GatherND") return is_at_least("batch_dims", 0);
  if (node.op_type.find("Conv") == std::string::npos && node.op_type != "Gemm" && node.op_type != "MaxUnpool")
    return true;
  const std::size_t weights = node.op_type == "QLinearConv" ? 3 : 1;
  return node.has_input(0) && node.has_input(weights) && node.inputs[0].shape->size() >= 2 &&
         node.inputs[0].shape->size() == node.inputs[weights].shape->size();
}

void add_initializer(onnx::GraphProto& graph, const std::string& name, const TensorInfo& tensor_info) {
  Proto tensor;
  tensor.set_name(name);
  tensor.set_data_type(static_cast<int>(tensor_info.type));
  for (const Element& length : *tensor_info.shape) tensor.add_dims(std::get<int64_t>(length));
  for (const Element& element : *tensor_info.data) {
    const auto* whole = std::get_if<int64_t>(&element);
    const auto* real = std::get_if<double>(&element);
    if (whole != nullptr && tensor_info.type == int64_code) {
      tensor.add_int64_data(*whole);
    } else if (whole != nullptr && tensor_info.type == int32_code) {
      tensor.add_int32_data(static_cast<int32_t>(*whole));
    } else if (real != nullptr && tensor_info.type == float_code) {
      tensor.add_float_data(static_cast<float>(*real));
    } else {
      return;
    }
  }
  *graph.add_initializer() = tensor;
}

void add_input(onnx::GraphProto& graph, const std::string& name, const TensorInfo& tensor_info) {
  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name(name);
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(tensor_info.type));
  auto& shape = *type.mutable_shape();
  for (const Element& length : *tensor_info.shape) {
    auto& dim = *shape.add_dim();
    if (const auto* fixed = std::get_if<int64_t>(&length)) dim.set_dim_value(*fixed);
    if (const auto* symbol = std::get_if<std::string>(&length)) dim.set_dim_param(*symbol);
  }
  if (tensor_info.data) add_initializer(graph, name, tensor_info);
}

/// Infers a model of just this node, so that folded constants count, and a bad node spoils no other node.
std::vector<TensorInfo> infer_alone(const onnx::NodeProto& proto, const Node& node) {
  const int opset = static_cast<int>(std::min<int64_t>(node.opset, library_opset));
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type, opset);
  if (schema == nullptr || !node.has_input(0) || !is_safe_to_infer(node) || (node.opset > opset && !may_clamp(node)))
    return {};

  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  model.add_opset_import()->set_version(opset);
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& copy = *graph.add_node() = proto;
  copy.clear_domain();
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    if (node.has_input(index)) add_input(graph, node.input_names[index], node.inputs[index]);
  }
  try {
    schema->Verify(copy);
    onnx::shape_inference::InferShapes(model);
  } catch (const std::exception&) {
    return {};
  }
  std::map<std::string, TensorInfo> inferred;
  for (const auto& info : graph.value_info()) inferred[info.name()] = facts_of(info.type());
  std::vector<TensorInfo> results;
  for (const std::string& name : node.output_names) results.push_back(inferred[name]);
  return results;
}

}  // namespace

bool tilelab_read_onnx(const std::string& bytes, ModelFile& model) {
  const google::protobuf::LogSilencer silence;
  const auto proto = std::make_unique<onnx::ModelProto>();
  if (!proto->ParseFromString(bytes) || !proto->has_graph() || proto->ir_version() < 1) return false;
  // IR version 3 and later require opsets. They are stored after the graph, so a file without them is truncated.
  if (proto->ir_version() >= 3 && proto->opset_import().empty()) return false;
  model.opset = opset_of(*proto, 1);
  const onnx::GraphProto& graph = proto->graph();
  const auto nodes = std::make_shared<const std::vector<InlinedNode>>(inlined_nodes(*proto));
  for (const InlinedNode& node : *nodes) model.nodes.push_back(node_of(node.proto, node.opset));
  for (const auto& tensor : graph.initializer()) model.given[tensor.name()] = facts_of(tensor);
  for (const auto& input : graph.input()) {
    if (model.given.emplace(input.name(), facts_of(input.type())).second) model.input_names.push_back(input.name());
  }
  for (const auto& info : graph.value_info()) model.declared[info.name()] = facts_of(info.type());
  for (const auto& info : graph.output()) {
    model.declared[info.name()] = facts_of(info.type());
    model.output_names.push_back(info.name());
  }
  model.infer = [nodes](std::size_t index, const Node& node) { return infer_alone((*nodes)[index].proto, node); };
  return true;
}

}  // namespace tilelab::internal::model
