// Makes kernels of a chosen schedule, and lays out their UB.
#include "lowering/kernels.hpp"

#include <fmt/core.h>

#include <climits>
#include <numeric>
#include <tilelab/error.hpp>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Lays the buffers out one after another, by role.
std::vector<Placement> place_buffers(const Tiling& tiling, Kernel& kernel) {
  constexpr std::array<std::string_view, 7> roles = {"acc", "const", "in", "out", "tmp", scratch_buffer, "step"};
  const std::vector<LogicalBuffer>& logical = tiling.buffers();
  std::vector<std::size_t> order(logical.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple(logical[index].memory, logical[index].role, logical[index].ordinal);
  });
  std::vector<Placement> placements(logical.size());
  for (const std::size_t index : order) {
    const LogicalBuffer& buffer = logical[index];
    const std::string memory(buffer.memory == CoreMemory::ub ? "" : name_of(buffer.memory));
    const std::string name = fmt::format("{}{}{}{}", lower_case(memory), memory.empty() ? "" : "_",
                                         roles[static_cast<std::size_t>(buffer.role)], buffer.ordinal);
    placements[index] = place_buffer(kernel, name, tiling.placed_bytes(buffer), tiling.rotates(buffer, kernel.buffers),
                                     std::nullopt, memory);
  }
  return placements;
}

}  // namespace

Schedule Choice::schedule() const {
  const auto [m, n, k, depth] = tiling->options().steps;
  if (tiling->group().product()) return {{m, n, k}, cores, buffers, std::nullopt, static_cast<int>(depth)};
  return {{tiling->grid().tile().begin(), tiling->grid().tile().end()}, cores, buffers};
}

Kernel place_kernel(const Choice& choice) {
  const Tiling& tiling = *choice.tiling;
  const Distribution distribution = choice.distribution();
  Kernel kernel{.tile = tiling.grid().tile(),
                .tiles = tiling.grid().tiles(),
                .cores = distribution.cores,
                .buffers = choice.buffers};
  const Group& group = tiling.group();
  KernelLoops loops{tiling.tree(), distribution, choice.buffers, place_buffers(tiling, kernel)};
  loops.space = tiling.grid().space();
  loops.space_tile = tiling.grid().tile();
  loops.needed_macs = 0;
  if (group.product()) {
    const Schedule schedule = choice.schedule();
    kernel.tile = Shape(schedule.tile);
    kernel.l1_depth = schedule.l1_depth.value_or(0);
    loops.extents = group.product()->extents;
  }
  for (const Member& member : group.members) {
    kernel.ops.push_back(member.node->name);
    loops.needed_macs = checked_add(loops.needed_macs.value_or(0), member.node->operation->macs);
    // A reduction's elementwise work depends on its tile, so none of that work counts as needed.
    loops.needed_elements.push_back(member.node->operation->reduction ? 0 : volume(member.node->space()));
  }
  loops.partials = tiling.partials().value_or(INT_MAX);
  loops.result_bytes = group.root().type.logical_bytes();
  loops.is_avoidable = group.merges_partials.has_value();
  kernel.loops = std::make_shared<KernelLoops>(std::move(loops));
  return kernel;
}

std::vector<GlobalTensor> partials_of(const Choice& split) {
  const Group& group = split.tiling->group();
  std::vector<GlobalTensor> tensors;
  for (std::size_t index = 0; index < group.root().operation->reduction->accumulator.size(); ++index) {
    tensors.push_back({fmt::format("{}.partials{}", group.root().name, index == 0 ? "" : std::to_string(index)),
                       group.partials_type(split.distribution().parts, index)});
  }
  return tensors;
}

std::shared_ptr<const Group> merging_group(const Choice& split) {
  const Group& group = split.tiling->group();
  Node node = group.root();
  node.input_types.clear();
  for (const GlobalTensor& partials : partials_of(split)) node.input_types.push_back(partials.type);
  auto operation = std::make_shared<Operation>(Operation{
      .result = node.type, .reduction = node.operation->reduction, .slack_value = node.operation->slack_value});
  Reduction& reduction = *operation->reduction;
  reduction.combine = [merge = std::exchange(reduction.merge, nullptr), count = reduction.accumulator.size()](
                          Tile& tile, const Views& totals, const View& first) {
    Views partials = first;
    while (partials.size() < count) partials.push_back(tile.load(static_cast<int>(partials.size()), tile.box()));
    merge(tile, totals, partials);
  };
  reduction.lanewise = false;
  operation->access.assign(node.input_types.size(), Access::aligned(node.space(), node.space()));
  node.operation = operation;
  auto merging =
      std::make_shared<Group>(group.with_only(node, split.tiling->partials().value(), group.members.back().tensor));
  merging->merges_partials = split.distribution().cores;
  return merging;
}

}  // namespace tilelab::internal
