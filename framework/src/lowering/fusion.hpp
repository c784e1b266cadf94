// Decides which ops share a kernel. It goes from the outputs back, and each op joins the first kernel that reads it if
// it can. If a later kernel reads it too, or it is an output, that first kernel also stores it. A cheap op is instead
// repeated in each kernel that reads it, where that moves fewer bytes.
#pragma once

#include <map>

#include "lowering/group.hpp"

namespace tilelab::internal {

/// The most of the user's ops in one kernel.
inline constexpr int max_fused_ops = 32;

inline constexpr std::string_view fusion_is_off = "fusion is turned off";

/// By node, why it stays out of its readers' kernel.
using Reasons = std::map<int, std::string>;

/// Puts every op of a flat graph into a group, and orders each group after the groups that it reads. `schedules` is by
/// node. The nodes in `apart` join no reader's kernel, and other nodes that can't join are added to `apart`.
std::vector<Group> fuse(const std::shared_ptr<const Graph>& graph, const std::vector<Schedule>& schedules,
                        Reasons& apart);

}  // namespace tilelab::internal
