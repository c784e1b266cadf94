// Decides which ops may overwrite their first input, and makes the copy for those that may not.
#include "graph/in_place.hpp"

namespace tilelab::internal {

Readers::Readers(const std::map<int, Node>& nodes, const Graph& graph) : nodes_(nodes) {
  for (const auto& [id, node] : nodes) {
    for (const int input : node.inputs) readers_[input].push_back(id);
  }
  for (const auto& output : graph.outputs) outputs_.insert(output.second);
}

bool Readers::may_overwrite(const Node& op) const {
  const Node* target = &nodes_.at(op.inputs[0]);
  // An earlier reader can be made to finish first, unless its result may be the same storage.
  const auto is_in_the_way = [&](int reader) {
    const Operation& operation = *nodes_.at(reader).operation;
    return reader > op.id || (reader < op.id && (operation.is_view || operation.decomposition));
  };
  if (target->type != op.type || std::ranges::count(op.inputs, target->id) > 1 ||
      std::ranges::any_of(of(target->id), is_in_the_way))
    return false;
  while (target->can_alias() && !outputs_.contains(target->id)) {
    target = &nodes_.at(target->inputs[0]);
    if (of(target->id).size() > 1 || target->type.bytes() != op.type.bytes()) return false;
  }
  if (outputs_.contains(target->id)) return false;
  return target->operation ? !target->operation->decomposition : target->options.donate;
}

Node copy_of_input(const Node& op) {
  Node copy = op;
  copy.inputs.resize(1);
  copy.input_types.resize(1);
  copy.operation = std::make_shared<const Operation>(
      Operation{.result = op.type,
                .expand = [](Tile& tile) { return tile.load(0, tile.box()); },
                .reference = [](std::span<const Tensor> inputs, Tensor& result) { result = inputs[0]; },
                .access = {IndexMap::aligned(op.type.shape(), op.type.shape())}});
  return copy;
}

}  // namespace tilelab::internal
