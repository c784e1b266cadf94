// Chooses which ops to keep out of a kernel that is too large for the UB, or too slow.
#pragma once

#include <set>

#include "lowering/fusion.hpp"
#include "lowering/group.hpp"

namespace tilelab::internal {

class FusionReview {
 public:
  explicit FusionReview(const FlatGraph& graph) : nodes_(graph.nodes) {}

  /// For the next cut of the graph.
  const Reasons& barred() const { return barred_; }
  /// If it does, it bars some of the kernel's ops. `group` was made of `fused`.
  bool objects_to(const FusedNodes& fused, const std::shared_ptr<const Group>& group, const Program& program);

 private:
  bool is_fused_view(const FusedOp& op) const { return op.operation != nodes_[op.node].operation; }
  bool bar_idle_views(std::span<const FusedOp> inner, const Group& group);
  void bar_culprits(std::span<const FusedOp> inner, const std::string& reason);

  const std::vector<FlatNode>& nodes_;
  Reasons barred_;
  /// The nodes of each kernel that passed. One that failed may form again, once a view is let back in.
  std::set<std::vector<int>> accepted_;
  /// By op that needs rows whole, the views that were barred in the hope that it could stay.
  std::map<int, std::vector<int>> barred_for_;
};

}  // namespace tilelab::internal
