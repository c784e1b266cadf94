// Gives global memory to what passes between the groups of a cut graph.
#pragma once

#include <tilelab/lower.hpp>

#include "lowering/fusion.hpp"

namespace tilelab::internal {

/// Gives global memory to what passes between the groups that `fuse` made of a flat graph.
Plan plan_of_cut(const Graph& graph, std::vector<Group> cut, const Reasons& apart, const Machine& machine,
                 const LowerOptions& options);

/// Throws `Error` if the tensors that are alive at once pass the machine's memory.
void require_global_memory(const Plan& plan);

}  // namespace tilelab::internal
