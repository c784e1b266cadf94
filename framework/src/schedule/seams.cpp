// Where a fused kernel can be cut in two, and the cuts that it needs to fit the UB.
#include "schedule/seams.hpp"

#include <fmt/core.h>

#include <utility>

#include "schedule/layouts.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::span<const Member> inner_of(const Group& group) {
  return std::span(group.members).first(group.members.size() - 1);
}

}  // namespace

std::vector<int> nodes_of(const Group& group) {
  std::vector<int> nodes;
  for (const Member& member : group.members) nodes.push_back(member.node->id);
  return nodes;
}

bool Seams::is_fused_view(const Member& op) const { return op.node->operation != graph_->nodes[op.node->id].operation; }

std::vector<int> Seams::ops_at(Seam seam, const Group& group) const {
  int64_t longest_row = 1;
  for (const Member& op : inner_of(group)) longest_row = std::max(longest_row, is_fused_view(op) ? 0 : op.row);
  std::vector<int> nodes;
  for (const Member& op : inner_of(group)) {
    const bool ends_an_op =
        op.node->id + 1 == std::ssize(graph_->nodes) || graph_->nodes[op.node->id + 1].owner != op.node->owner;
    const bool reshapes = op.node->input_types[0].shape() != op.node->type.shape();
    const std::array is_at = {is_fused_view(op), !is_fused_view(op) && op.row == longest_row, op.branches,
                              ends_an_op && reshapes, ends_an_op};
    if (is_at[static_cast<std::size_t>(seam)]) nodes.push_back(op.node->id);
  }
  return nodes;
}

/// Why the kernel has no legal schedule. Nothing if it fits, or is a plain chain of ops, which fusion makes no larger.
std::optional<std::string> Seams::misfit(const std::shared_ptr<const Group>& group) {
  const auto is_chained = [&](const Member& op) { return op.row == 0 && !op.branches && !is_fused_view(op); };
  if (std::ranges::all_of(inner_of(*group), is_chained) || fitting_.contains(nodes_of(*group))) return std::nullopt;
  const std::vector<int64_t>& given = group->schedule.tile;
  // Without a given tile, the smallest tile is tested, and may have millions of classes.
  const Shape tile = group->full_tile(fit_tile(given, group->root().space()));
  // Several ops may each need other axes whole.
  int64_t row = volume(group->full_tile(Shape::filled(tile.rank(), 1)));
  for (const Member& op : inner_of(*group)) row = std::max(row, op.row);
  const bool fits =
      std::max(row, group->tile_bytes(tile)) <= machine_.ub_bytes() &&
      (group->may_fit(tile) ? !legal_layouts(group, tile, given.empty() ? sampling_of(*group) : Sampling()).empty()
                            : given.empty());
  if (fits) fitting_.insert(nodes_of(*group));
  if (fits) return std::nullopt;
  if (!given.empty()) return "with the given tile, one kernel wouldn't fit the UB";
  return row > 1 ? fmt::format("a row of {} doesn't fit the UB", counted(row, "element"))
                 : "one kernel wouldn't fit the UB";
}

Plan Seams::fitting_plan(Reasons barred) {
  // By op that needs rows whole, the views that were barred in the hope that it could stay.
  std::map<int, std::vector<int>> barred_for;
  for (const Node& node : graph_->nodes) {
    if (!node.why_apart.empty()) barred[node.id] = node.why_apart;
  }
  while (true) {
    Reasons apart = barred;
    Plan plan = plan_of_cut(*graph_, fuse(graph_, schedules_, apart), apart, machine_, options_);
    bool fits = true;
    for (const Plan::Entry& entry : plan.entries) {
      const std::optional<std::string> reason = entry.needs_kernel ? misfit(entry.group) : std::nullopt;
      if (!reason) continue;
      fits = false;
      const Seam seam = *std::ranges::find_if(seams, [&](Seam each) { return !ops_at(each, *entry.group).empty(); });
      for (const int node : ops_at(seam, *entry.group)) {
        barred[node] = *reason;
        // The views were not to blame after all.
        for (const int view : std::exchange(barred_for[node], {})) barred.erase(view);
        for (const Member& op : inner_of(*entry.group)) {
          if (seam == Seam::views && !is_fused_view(op) && op.row > 0) barred_for[op.node->id].push_back(node);
        }
      }
    }
    if (fits) return plan;
  }
}

}  // namespace tilelab::internal
