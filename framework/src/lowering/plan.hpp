// Gives global memory to what passes between the groups of a cut graph.
#pragma once

#include <tilelab/lower.hpp>

#include "lowering/fusion.hpp"

namespace tilelab::internal {

/// Gives global memory to what passes between the groups that `fuse` made of a flat graph.
Plan plan_of_cut(const Graph& graph, std::vector<Group> cut, const Reasons& apart, const Machine& machine,
                 const LowerOptions& options);

/// Sets the program's `peak_bytes`. Throws `Error` if the peak exceeds the machine's memory.
void claim_global_memory(Plan& plan);

}  // namespace tilelab::internal
