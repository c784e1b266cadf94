// Reads an ONNX model as a graph of nodes, each with its function or the reason that it has none.
#include "onnx/onnx_graph.hpp"

#include <fmt/core.h>

#include "graph/graph.hpp"
#include "model/region_case.hpp"
#include "onnx/inference.hpp"
#include "onnx/translation.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace model {
namespace {

const Rule& rule_for(const Node& node) {
  if (!node.domain.empty()) decline("other domain " + quote(node.domain));
  if (node.has_subgraph) decline("it holds a subgraph, whose nodes are not read");
  if (node.op_type == "Shape" || node.op_type == "Size") throw NotKnown("unknown shape");  // a known shape would fold
  const auto rule = std::ranges::find(rules(), node.op_type, &Rule::op_type);
  if (rule == rules().end()) decline("unsupported op");
  if (node.opset > newest_opset) decline(fmt::format("its meaning after opset {} is not known", newest_opset));
  return *rule;
}

bool agrees(const TensorType& type, const TensorInfo& expected, std::optional<DType> floats) {
  if (expected.type != 0 && deployed_type(expected.type, floats) != to_string(type.dtype())) return false;
  if (!expected.shape) return true;
  return std::ranges::equal(*expected.shape, type.shape(), [](const Element& length, int64_t own) {
    return !is_fixed(length) || length == Element(own);
  });
}

/// PyTorch's exporter names a node after its modules: "/blocks/blocks.5/attn/MatMul" lies in "blocks.5.attn".
std::string module_of(const std::string& node_name) {
  if (!node_name.starts_with('/')) return {};
  std::string path = without_repeated_scopes(node_name);
  path.erase(path.rfind('/'));
  std::ranges::replace(path, '/', '.');
  return path.substr(std::min<std::size_t>(1, path.size()));
}

class NodeReader {
 public:
  NodeReader(const ModelFile& file, Inference& inference, std::optional<DType> floats)
      : inference_(inference), floats_(floats), read_(file.output_names.begin(), file.output_names.end()) {
    for (const Node& node : file.nodes) read_.insert(node.input_names.begin(), node.input_names.end());
    read_.erase("");
  }

  ModelNode read(std::size_t index, Node node) {
    if (node.name.empty()) node.name = fmt::format("{}_{}", node.op_type, index);
    while (!node.output_names.empty() && node.output_names.back().empty()) node.output_names.pop_back();
    inference_.visit(index, node);
    ModelNode result{.name = node.name, .op = node.op_type, .inputs = node.input_names, .module = module_of(node.name)};
    for (std::size_t output = 0; output < node.output_names.size(); ++output) {
      // Of the ops with a rule, only Split must give more than one output.
      if (output > 0 && node.op_type != "Split" && !read_.contains(node.output_names[output])) continue;
      node.needed_outputs.push_back(output);
      result.outputs.push_back(node.output_names[output]);
    }
    if (!node.outputs.empty() && inference_.is_constant(node.output_names.front())) {
      result.status = NodeStatus::constant;
    } else {
      add_function(node, result);
    }
    if (node.outputs.empty()) return result;
    const TensorInfo& first = node.outputs.front();
    if (first.type != 0) result.dtype = deployed_type(first.type, floats_);
    if (first.shape && std::ranges::all_of(*first.shape, is_fixed)) result.shape = integers(*first.shape);
    return result;
  }

 private:
  void add_function(Node& node, ModelNode& result) {
    try {
      const Function function = translate(node, rule_for(node), floats_);
      check(function, node);
      result.function = function;
      result.status = NodeStatus::timed;
      // The function's inputs go first. They exclude the node's inputs that became attributes, or gave only their type.
      auto next = result.inputs.begin();
      for (const auto& part : function.graph().nodes) {
        if (part.op) continue;
        const auto place = std::find(next, result.inputs.end(), part.name);
        std::iter_swap(next++, place);
      }
    } catch (const NotKnown& error) {
      result.reason = error.message();
      result.cause = inference_.root_cause(node);
    } catch (const Error& error) {
      result.reason = error.message();
    }
  }

  /// Compares the function's results with the model's.
  void check(const Function& function, Node& node) {
    Bindings ones;
    for (const std::string& symbol : function.symbols()) ones[symbol] = 1;
    std::vector<int> results;
    for (const auto& output : function.graph().outputs) results.push_back(output.second);
    const auto bound = bind_graph(function.graph(), results, ones);
    for (std::size_t made = 0; made < results.size(); ++made) {
      const std::size_t output = node.needed_outputs[made];
      const TensorType& type = bound.at(results[made]).type;
      if (!agrees(type, node.outputs[output], floats_))
        decline(fmt::format("its result would be {}, which is not the model's", to_string(type)));
      if (!ones.empty()) continue;
      TensorInfo& found = node.outputs[output];
      found.shape = Elements(type.shape().begin(), type.shape().end());
      // Optimisers write ops into opsets that don't have them yet, where the library infers nothing.
      if (found.type == 0 && deployed_type(node.input(0).type, floats_) == to_string(type.dtype()))
        found.type = node.input(0).type;
      inference_.learn(node.output_names[output], found);
    }
  }

  Inference& inference_;
  std::optional<DType> floats_;
  /// The tensors that a node reads, and the model's outputs.
  std::set<std::string> read_;
};

}  // namespace
}  // namespace model

OnnxGraph read_onnx_graph(const std::filesystem::path& path, const OnnxOptions& options, bool keeps_open) {
  if (options.floats && !is_float(*options.floats))
    throw Error(option_name("dtype"),
                fmt::format("{} is no float. Use fp32, fp16 or bf16.", to_string(*options.floats)));
  model::ModelFile file = model::load_model(path);
  model::Inference inference(file, options.symbols, keeps_open);
  ModelGraph graph{
      .name = path.stem().string(), .path = path, .outputs = file.output_names, .inputs = file.input_names};
  model::NodeReader reader(file, inference, options.floats);
  for (std::size_t index = 0; index < file.nodes.size(); ++index)
    graph.nodes.push_back(reader.read(index, std::move(file.nodes[index])));
  return {std::move(graph), file.opset, inference.open_symbols()};
}

std::string open_symbol_note(const std::string& symbol) {
  return fmt::format("the dimension {} is set to 1. Change it with {} {}=N.", quote(symbol), option_name("symbols"),
                     shortened(symbol));
}

}  // namespace internal

ModelGraph load_onnx(const std::filesystem::path& path, const OnnxOptions& options) {
  internal::OnnxGraph read = internal::read_onnx_graph(path, options, false);
  for (const std::string& symbol : read.open_symbols) read.graph.notes.push_back(internal::open_symbol_note(symbol));
  read.graph.symbols = options.symbols;
  return std::move(read.graph);
}

}  // namespace tilelab
