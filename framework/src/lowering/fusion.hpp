// Decides which ops share a kernel. It goes from the outputs back, and each op joins the first kernel that reads it if
// it can. If a later kernel reads it too, or it is an output, that first kernel also stores it. A cheap op is instead
// repeated in each kernel that reads it, where that moves fewer bytes.
#pragma once

#include <map>

#include "lowering/flat_graph.hpp"
#include "lowering/use.hpp"

namespace tilelab::internal {

/// Of the user's ops in one kernel.
inline constexpr int max_fused_ops = 32;

struct FusedOp {
  int node = 0;
  /// The node's own, or its `fused_form`.
  std::shared_ptr<const Operation> operation;
  /// Of the space that it covers, which for a reduction is its input.
  std::vector<Use> uses{};
  /// If its result goes to global memory: how that follows the tile. The kernel's last op always has one.
  std::optional<Use> store{};
  /// The elements of one row that it needs whole, or 0.
  int64_t row = 0;
  /// It is in the kernel in a way that no chain of ops is, which takes room in the UB.
  bool branches = false;
};

/// The ops of one kernel, in graph order. The last one's space is what the tiles cover.
struct FusedNodes {
  std::vector<FusedOp> ops;
  Schedule schedule;
  /// The axes that a tile must cover whole.
  AxisSet whole;
  /// It is a view that shares its input's storage, and runs no tile.
  bool is_alias = false;
};

/// By node, why it stays out of its readers' kernel.
using Reasons = std::map<int, std::string>;

/// Puts every op into a group, and groups after those that they read. `schedules` has one for each node. The nodes in
/// `apart` join no kernel, and others that don't are added to it.
std::vector<FusedNodes> fuse(const FlatGraph& graph, const std::vector<Schedule>& schedules, Reasons& apart);

/// Whether the op's result can share the storage of its input.
bool is_alias(const Operation& operation, const TensorType& input);

}  // namespace tilelab::internal
