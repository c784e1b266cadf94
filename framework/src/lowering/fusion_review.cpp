// The cheapest cuts are tried first. A view costs one trip through global memory, where a norm that is cut takes three
// kernels. So views go first, then the ops with the longest rows, and last those that make a kernel more than a chain.
#include "lowering/fusion_review.hpp"

#include <algorithm>
#include <utility>

#include "schedule/fusion_check.hpp"

namespace tilelab::internal {

bool FusionReview::objects_to(const std::shared_ptr<const Group>& group, const Program& program) {
  std::vector<int> nodes;
  for (const Member& op : group->members) nodes.push_back(op.node->id);
  const auto inner = std::span(group->members).first(group->members.size() - 1);
  if (accepted_.contains(nodes)) return false;
  int64_t longest_row = 0;
  for (const Member& op : inner) longest_row = std::max({longest_row, op.row, int64_t{is_fused_view(op)}});
  if (longest_row == 0 && std::ranges::none_of(inner, &Member::branches)) return false;
  const std::optional<std::string> objection = fusion_objection(group, program, longest_row);
  if (objection) {
    bar_culprits(inner, *objection);
  } else {
    accepted_.insert(nodes);
  }
  return objection.has_value();
}

void FusionReview::bar_culprits(std::span<const Member> inner, const std::string& reason) {
  // The ops that rank highest go together.
  const auto rank = [&](const Member& op) {
    return std::tuple(is_fused_view(op), op.row, op.row == 0 && !is_fused_view(op) && op.branches);
  };
  const auto highest = rank(*std::ranges::max_element(inner, {}, rank));
  for (const Member& op : inner) {
    if (rank(op) != highest) continue;
    barred_[op.node->id] = reason;
    // The views were not to blame after all.
    for (const int view : std::exchange(barred_for_[op.node->id], {})) barred_.erase(view);
    for (const Member& other : inner) {
      if (is_fused_view(op) && !is_fused_view(other) && other.row > 0)
        barred_for_[other.node->id].push_back(op.node->id);
    }
  }
}

}  // namespace tilelab::internal
