// Decides which ops share a kernel.
#include "lowering/fusion.hpp"

#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// Two schedules agree if it doesn't matter which overrides the other.
bool may_share_kernel(const Schedule& left, const Schedule& right) {
  return left.fuse.value_or(true) && right.fuse.value_or(true) && left.over(right) == right.over(left);
}

std::vector<int> count_uses(const Graph& graph, const std::vector<std::optional<BoundNode>>& bound) {
  std::vector<int> uses(graph.nodes.size());
  for (const auto& output : graph.outputs) ++uses[output.second];
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    if (!bound[index]) continue;
    const Node& node = graph.nodes[index];
    for (int input = 0; input < std::ssize(node.inputs); ++input) {
      if (twin_of(node, *bound[index]->operation, input) < 0) ++uses[node.inputs[input]];
    }
  }
  return uses;
}

}  // namespace

bool is_alias(const Operation& operation, const TensorType& input) {
  return operation.is_view && !operation.slack_value && same_storage_order(input, operation.result);
}

int twin_of(const Node& node, const Operation& operation, int input) {
  if (operation.access.empty() || !operation.access[input].one_box) return -1;
  const Access& access = operation.access[input];
  for (int earlier = 0; earlier < input; ++earlier) {
    const Access& other = operation.access[earlier];
    if (node.inputs[earlier] == node.inputs[input] && other.one_box && other.axes == access.axes &&
        other.shift == access.shift) {
      return earlier;
    }
  }
  return -1;
}

std::vector<FusedNodes> fuse(const Graph& graph, const std::vector<std::optional<BoundNode>>& bound,
                             const std::vector<Schedule>& schedules) {
  const std::vector<int> uses = count_uses(graph, bound);
  const auto runs_tiles = [&](int node) {
    const auto& operation = bound[node]->operation;
    return operation && !is_alias(*operation, bound[graph.nodes[node].inputs[0]]->type);
  };
  // An inexact result stays in global memory, where verification can start again from it.
  const auto can_be_inlined = [&](int node) {
    return uses[node] == 1 && runs_tiles(node) && !bound[node]->operation->reduction &&
           !bound[node]->operation->error_bound;
  };

  std::vector<FusedNodes> groups;
  std::vector<int> group_of(graph.nodes.size(), -1);
  for (auto node = static_cast<int>(graph.nodes.size()) - 1; node >= 0; --node) {
    if (!bound[node] || !bound[node]->operation) continue;
    if (group_of[node] < 0) {
      group_of[node] = static_cast<int>(groups.size());
      groups.push_back({{node}, schedules[node]});
    }
    if (!runs_tiles(node)) continue;
    FusedNodes& group = groups[group_of[node]];
    const std::vector<Access>& access = bound[node]->operation->access;
    for (std::size_t input = 0; input < access.size(); ++input) {
      const int producer = graph.nodes[node].inputs[input];
      if (access[input].one_box && group_of[producer] < 0 && can_be_inlined(producer) &&
          std::ssize(group.nodes) < max_fused_ops && may_share_kernel(group.schedule, schedules[producer])) {
        group_of[producer] = group_of[node];
        group.nodes.push_back(producer);
        group.schedule = group.schedule.over(schedules[producer]);
      }
    }
  }
  std::ranges::reverse(groups);
  for (FusedNodes& group : groups) std::ranges::sort(group.nodes);
  return groups;
}

}  // namespace tilelab::internal
