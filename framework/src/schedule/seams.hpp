// Where a fused kernel can be cut in two, and the cuts that it needs to fit the UB.
#pragma once

#include <array>
#include <set>

#include "lowering/plan.hpp"

namespace tilelab::internal {

/// The ops at which a kernel may be cut, the cheapest cut first. A view costs one trip through global memory, where a
/// norm that is cut takes three kernels.
enum class Seam : std::uint8_t { views, longest_rows, branches, changes_of_shape, every_op };
inline constexpr std::array seams = {Seam::views, Seam::longest_rows, Seam::branches, Seam::changes_of_shape,
                                     Seam::every_op};

/// The ids of a group's nodes, which tell one kernel from another across plans.
std::vector<int> nodes_of(const Group& group);

class Seams {
 public:
  /// `schedules` has an entry for each node of the flat graph.
  Seams(const std::shared_ptr<const Graph>& graph, std::vector<Schedule> schedules, const Machine& machine,
        const LowerOptions& options)
      : graph_(graph), schedules_(std::move(schedules)), machine_(machine), options_(options) {}

  /// The nodes that would have to stay out of the kernel.
  std::vector<int> ops_at(Seam seam, const Group& group) const;
  /// Fuses all but the `barred` nodes, and bars more until every kernel fits.
  Plan fitting_plan(Reasons barred);

 private:
  bool is_fused_view(const Member& op) const;
  std::optional<std::string> misfit(const std::shared_ptr<const Group>& group);

  const std::shared_ptr<const Graph>& graph_;
  std::vector<Schedule> schedules_;
  const Machine& machine_;
  const LowerOptions& options_;
  /// The nodes of each kernel that is known to fit.
  std::set<std::vector<int>> fitting_;
};

}  // namespace tilelab::internal
