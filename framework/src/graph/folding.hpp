// Lets an op take over the work of a neighbour, as a convolution does that of the pad before it.
#pragma once

#include "graph/graph.hpp"

namespace tilelab::internal {

/// Applies the operators' folds among the bound `nodes` of a user's graph, and drops the nodes that are left unread.
void fold_neighbours(std::map<int, Node>& nodes, const Graph& graph, const Bindings& symbols,
                     const std::function<bool(const Node&)>& may_fold);

}  // namespace tilelab::internal
