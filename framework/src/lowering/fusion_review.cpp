// The cheapest cuts are tried first. A view costs one trip through global memory, where a norm that is cut takes three
// kernels. So views go first, then the ops with the longest rows, and last those that make a kernel more than a chain.
#include "lowering/fusion_review.hpp"

#include <algorithm>
#include <utility>

#include "schedule/fusion_check.hpp"

namespace tilelab::internal {

bool FusionReview::objects_to(const FusedNodes& fused, const std::shared_ptr<const Group>& group,
                              const Program& program) {
  std::vector<int> nodes;
  for (const FusedOp& op : fused.ops) nodes.push_back(op.node);
  const auto inner = std::span(fused.ops).first(fused.ops.size() - 1);
  if (bar_idle_views(inner, *group)) return true;
  if (accepted_.contains(nodes)) return false;
  int64_t longest_row = 0;
  for (const FusedOp& op : inner) longest_row = std::max({longest_row, op.row, int64_t{is_fused_view(op)}});
  if (longest_row == 0 && std::ranges::none_of(inner, &FusedOp::branches)) return false;
  const std::optional<std::string> objection = fusion_objection(group, program, longest_row);
  if (objection) {
    bar_culprits(inner, *objection);
  } else {
    accepted_.insert(nodes);
  }
  return objection.has_value();
}

/// Those that read global memory, whose storage they could share.
bool FusionReview::bar_idle_views(std::span<const FusedOp> inner, const Group& group) {
  const std::size_t before = barred_.size();
  for (std::size_t index = 0; index < inner.size(); ++index) {
    const FusedOp& op = inner[index];
    const Operand& input = group.stages[index].operands[0];
    if (input.stage < 0 && (is_fused_view(op) || is_alias(*op.operation, input.type)))
      barred_[op.node] = "its producer is in another kernel";
  }
  return barred_.size() > before;
}

void FusionReview::bar_culprits(std::span<const FusedOp> inner, const std::string& reason) {
  // The ops that rank highest go together.
  const auto rank = [&](const FusedOp& op) {
    return std::tuple(is_fused_view(op), op.row, op.row == 0 && !is_fused_view(op) && op.branches);
  };
  const auto highest = rank(*std::ranges::max_element(inner, {}, rank));
  for (const FusedOp& op : inner) {
    if (rank(op) != highest) continue;
    barred_[op.node] = reason;
    // The views were not to blame after all.
    for (const int view : std::exchange(barred_for_[op.node], {})) barred_.erase(view);
    for (const FusedOp& other : inner) {
      if (is_fused_view(op) && !is_fused_view(other) && other.row > 0) barred_for_[other.node].push_back(op.node);
    }
  }
}

}  // namespace tilelab::internal
