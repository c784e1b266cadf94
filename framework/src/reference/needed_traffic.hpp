// What any program for a graph must read and write, however the graph is cut into kernels.
#pragma once

#include "graph/graph.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// The count errs low, so that the bound that follows from it holds.
NeededTraffic needed_traffic(const Graph& graph, const Machine& machine);

}  // namespace tilelab::internal
