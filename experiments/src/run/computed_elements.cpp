// Runs the ops' references, and then again with one bit of each computed float flipped. The other ops keep every bit,
// so an output's element differs between the two runs exactly if it was computed.
#include "run/computed_elements.hpp"

#include <tilelab/interruption.hpp>

#include "graph/graph.hpp"

namespace tilelab::internal {
namespace {

struct Twins {
  Tensor plain;
  Tensor flipped;
};

bool computes_floats(const Node& node) {
  return node.operation && is_float(node.type.dtype()) && (node.operation->computes || node.operation->error_bound);
}

Tensor with_low_bits_flipped(Tensor tensor) {
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  for (std::size_t at = 0; at < bytes.size(); at += size_of(tensor.dtype())) bytes[at] ^= std::byte{1};
  return tensor;
}

Twins twins_of(const Node& node, const std::vector<Twins>& earlier, const Tensors& inputs) {
  if (!node.operation) {
    const Tensor input = inputs.at(node.name).logical();
    return {input, input};
  }
  const auto result_of = [&](Tensor Twins::*twin) {
    std::vector<Tensor> operands;
    for (const int input : node.inputs) operands.push_back(earlier[input].*twin);
    Tensor result(TensorType(node.type.shape(), node.type.dtype()));
    if (volume(result.shape()) > 0) node.operation->reference(operands, result);
    return result;
  };
  const Tensor plain = result_of(&Twins::plain);
  if (!is_float(plain.dtype())) return {plain, plain};
  return {plain, computes_floats(node) ? with_low_bits_flipped(plain) : result_of(&Twins::flipped)};
}

/// Holds each node's twins only until their last reader.
std::vector<Twins> twins_up_to(const Graph& graph, const std::vector<int>& wanted, const Tensors& inputs) {
  std::vector<int> readers(graph.nodes.size());
  for (const int node : wanted) ++readers[node];
  for (std::size_t node = readers.size(); node-- > 0;) {
    for (const int input : graph.nodes[node].inputs) readers[input] += readers[node] > 0 ? 1 : 0;
  }
  std::vector<Twins> twins(graph.nodes.size());
  for (std::size_t node = 0; node < twins.size(); ++node) {
    if (readers[node] == 0) continue;
    Interruption::check();
    twins[node] = twins_of(graph.nodes[node], twins, inputs);
    for (const int input : graph.nodes[node].inputs) {
      if (--readers[input] == 0) twins[input] = {};
    }
  }
  return twins;
}

}  // namespace

ElementMasks computed_elements(const Function& function, const Bindings& symbols, const Tensors& inputs,
                               const std::set<std::string>& outputs) {
  const auto flat = flatten_graph(function.graph(), symbols);
  const Graph& graph = *flat;
  const bool has_arithmetic = std::ranges::any_of(graph.nodes, computes_floats);
  ElementMasks masks;
  std::vector<std::string> mixed_names;
  std::vector<int> mixed_nodes;
  for (const auto& [name, node] : graph.outputs) {
    if (!outputs.contains(name)) continue;
    masks[name].assign(volume(graph.nodes[node].type.shape()), computes_floats(graph.nodes[node]));
    if (!has_arithmetic || computes_floats(graph.nodes[node])) continue;
    mixed_names.push_back(name);
    mixed_nodes.push_back(node);
  }
  const std::vector<Twins> twins = twins_up_to(graph, mixed_nodes, inputs);
  for (std::size_t index = 0; index < mixed_nodes.size(); ++index) {
    const Twins& output = twins[mixed_nodes[index]];
    const std::span<const std::byte> plain = output.plain.bytes();
    const std::span<const std::byte> flipped = output.flipped.bytes();
    const int size = size_of(output.plain.dtype());
    std::vector<bool>& mask = masks[mixed_names[index]];
    for (std::size_t element = 0; element < mask.size(); ++element)
      mask[element] = plain[element * size] != flipped[element * size];
  }
  return masks;
}

}  // namespace tilelab::internal
