// A graph with its symbols bound, its unused ops dropped, and each op that is made of others replaced by its parts.
#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace tilelab::internal {

/// An op that was replaced by its parts, and has a reference of its own.
struct Composite {
  std::shared_ptr<const Operation> operation;
  std::vector<int> inputs;
  /// The part that gives its result.
  int result = 0;
};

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
  /// The op that it is a part of, if that has a reference.
  std::shared_ptr<const Composite> part_of{};
};

/// Nodes come after their inputs.
struct FlatGraph {
  std::vector<FlatNode> nodes;
  std::vector<std::pair<std::string, int>> outputs;
};

FlatGraph flatten_graph(const Graph& graph, const Bindings& symbols);

}  // namespace tilelab::internal
