// Decides which ops may overwrite their first input, and makes the copy for those that may not.
#pragma once

#include "graph/graph.hpp"

namespace tilelab::internal {

/// The readers of each node in a user's graph.
class Readers {
 public:
  /// `nodes` are the bound nodes that the outputs need.
  Readers(const std::map<int, Node>& nodes, const Graph& graph);

  /// Whether the op is the last to need the storage of its first input, and may take that storage over.
  bool may_overwrite(const Node& op) const;
  const std::vector<int>& of(int node) const { return readers_.at(node); }

 private:
  const std::map<int, Node>& nodes_;
  std::map<int, std::vector<int>> readers_;
  std::set<int> outputs_;
};

/// A part of `op` that copies its first input into the storage of its result.
Node copy_of_input(const Node& op);

}  // namespace tilelab::internal
