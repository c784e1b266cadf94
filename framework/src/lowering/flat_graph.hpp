// A graph with its symbols bound, its unused ops dropped, and each op that is made of others replaced by its parts.
#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace tilelab::internal {

struct FlatNode {
  /// A part is named after its op, as "y.max", and the last part has the op's own name.
  std::string name;
  std::string where;
  /// The node of the user's graph that it is, or is part of.
  int owner = 0;
  std::vector<int> inputs;
  TensorType type;
  /// Null for an input.
  std::shared_ptr<const Operation> operation;
  /// What the user gave this op or part itself.
  Schedule schedule;
};

/// Nodes come after their inputs.
struct FlatGraph {
  std::vector<FlatNode> nodes;
  std::vector<std::pair<std::string, int>> outputs;
};

FlatGraph flatten_graph(const Graph& graph, const Bindings& symbols);

}  // namespace tilelab::internal
