// Chooses which ops to keep out of a kernel that is too large for the UB, or too slow.
#pragma once

#include <set>

#include "lowering/fusion.hpp"
#include "lowering/group.hpp"

namespace tilelab::internal {

class FusionReview {
 public:
  explicit FusionReview(const Graph& graph) : nodes_(graph.nodes) {}

  /// For the next cut of the graph.
  const Reasons& barred() const { return barred_; }
  /// If it does, it bars some of the kernel's ops.
  bool objects_to(const std::shared_ptr<const Group>& group, const Program& program);

 private:
  bool is_fused_view(const Member& op) const { return op.node->operation != nodes_[op.node->id].operation; }
  void bar_culprits(std::span<const Member> inner, const std::string& reason);

  const std::vector<Node>& nodes_;
  Reasons barred_;
  /// The nodes of each kernel that passed. One that failed may form again, once a view is let back in.
  std::set<std::vector<int>> accepted_;
  /// By op that needs rows whole, the views that were barred in the hope that it could stay.
  std::map<int, std::vector<int>> barred_for_;
};

}  // namespace tilelab::internal
