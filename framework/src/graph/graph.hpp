// The nodes behind a `Function`.
#pragma once

#include <set>
#include <tilelab/function.hpp>

namespace tilelab::internal {

/// A node with every symbol replaced.
struct BoundNode {
  TensorType type;
  /// Null for an input.
  std::shared_ptr<const Operation> operation;
};

struct Node {
  std::string name;
  bool named_by_user = false;
  std::string where;

  /// Null for an input, which has the three fields below it instead.
  std::shared_ptr<const Operator> op;
  DimList shape;
  DType dtype = DType::fp32;
  InputOptions options;

  std::vector<int> inputs;
  std::optional<Scalar> number;
  std::optional<int> number_at;
  Attributes attributes;
  Schedule schedule;
  std::map<std::string, Schedule> part_schedules;

  /// Set as soon as the node is added, unless it depends on a symbol.
  std::optional<BoundNode> bound;

  const std::string& place() const { return where.empty() ? name : where; }
  std::set<std::string> symbols() const;
};

/// Nodes come after their inputs, so every pass is one loop.
struct Graph {
  std::string name;
  std::vector<Node> nodes;
  std::set<std::string> input_names;
  std::set<std::string> output_names;
  std::vector<std::pair<std::string, int>> outputs;
};

/// Substitutes the symbols of one node and infers its type. An `Error` is keyed by the node's place.
BoundNode bind_node(const Node& node, std::vector<TensorType> inputs, const Bindings& bindings);

/// Binds `wanted` and all that they depend on. Other entries stay empty.
std::vector<std::optional<BoundNode>> bind_graph(const Graph& graph, const std::vector<int>& wanted,
                                                 const Bindings& bindings);

}  // namespace tilelab::internal
