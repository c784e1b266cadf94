// Decides which ops share a kernel.
#pragma once

#include "graph/graph.hpp"

namespace tilelab::internal {

inline constexpr int max_fused_ops = 32;

/// The nodes that share a kernel, in graph order. The last is the only one whose result leaves it.
struct FusedNodes {
  std::vector<int> nodes;
  Schedule schedule;
};

/// Whether the op's result can share the storage of its input.
bool is_alias(const Operation& operation, const TensorType& input);

/// The earlier input of the op that is the same value and is read the same way, or -1.
int twin_of(const Node& node, const Operation& operation, int input);

/// Puts every bound op into one group. A producer joins its consumer's if that is its only one, it is no output, it is
/// asked for one box a tile, and their `schedules` (one per node) agree. Groups come after those that they read.
std::vector<FusedNodes> fuse(const Graph& graph, const std::vector<std::optional<BoundNode>>& bound,
                             const std::vector<Schedule>& schedules);

}  // namespace tilelab::internal
