// The row pitches and bursts of a tile's micro-ops.
#include "loops/tile_geometry.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>

#include "isa/operands.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// Rows as they lie in the buffer, however the view reverses, permutes or repeats them.
BufferRows rows_of_view(const View& view) {
  std::vector<std::pair<int64_t, int64_t>> axes;  // stride and extent
  const int64_t size = size_of(view.dtype);
  BufferRows rows{.buffer = view.buffer, .length = size, .bytes = size};
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] == 1 || view.strides[axis] == 0) continue;
    axes.emplace_back(std::abs(view.strides[axis]), view.shape[axis]);
    rows.bytes *= view.shape[axis];
  }
  std::ranges::sort(axes);
  auto next = axes.begin();
  if (next != axes.end() && next->first == 1) rows.length *= (next++)->second;
  if (next != axes.end()) rows.pitch = next->first * size;
  return rows;
}

BurstGroup group_of(const Bursts& bursts, std::size_t micro_op, const MachineModel& machine) {
  BurstGroup group{.micro_op = micro_op, .count = bursts.count, .length = bursts.length};
  // An instruction can't step backwards.
  const int64_t in_a_row = bursts.ub_step < bursts.length ? 1 : bursts.in_a_row;
  group.per_instruction = std::min(in_a_row, static_cast<int64_t>(machine.max_bursts.value));
  group.instructions = bursts.count / in_a_row * ceil_div(in_a_row, group.per_instruction);
  if (group.per_instruction > 1) {
    group.global_gap = bursts.global_step - bursts.length;
    group.ub_gap = bursts.ub_step - bursts.length;
  }
  return group;
}

void add_group(std::vector<BurstGroup>& groups, const BurstGroup& group) {
  const auto key = [](const BurstGroup& one) {
    return std::tuple(one.micro_op, one.length, one.global_gap, one.ub_gap);
  };
  const auto alike = std::ranges::find(groups, key(group), key);
  if (alike == groups.end()) return groups.push_back(group);
  alike->count += group.count;
  alike->instructions += group.instructions;
  alike->per_instruction = std::max(alike->per_instruction, group.per_instruction);
}

}  // namespace

std::vector<BufferRows> buffer_rows(std::span<const MicroOp> tile) {
  std::map<int, BufferRows> largest;
  for (const MicroOp& op : tile) {
    for_each_view(op, [&](const View& view) {
      const BufferRows rows = rows_of_view(view);
      BufferRows& known = largest[view.buffer];
      if (std::pair(rows.bytes, rows.pitch > 0) > std::pair(known.bytes, known.pitch > 0)) known = rows;
    });
  }
  std::vector<BufferRows> buffers;
  buffers.reserve(largest.size());
  for (const auto& entry : largest) buffers.push_back(entry.second);
  return buffers;
}

std::vector<BurstGroup> burst_groups(std::span<const MicroOp> tile, const Program& program) {
  std::vector<BurstGroup> all;
  for (std::size_t index = 0; index < tile.size(); ++index) {
    const MicroOp& op = tile[index];
    if (!is_transfer(op.opcode)) continue;
    const TensorType& type = program.tensors.at(op.tensor).type;
    const Storage storage(type);
    std::vector<BurstGroup> groups;
    const auto add = [&](const Box& box) {
      add_group(groups,
                group_of(transfer_bursts(program.machine.model(), storage, op, box), index, program.machine.model()));
    };
    // In tile layout, steps are equal only within a square, unless the tensor is one square wide.
    if (storage.has_strides() || op.b.exists()) {
      add(op.box);
    } else {
      storage.for_each_piece(op.box, add);
    }
    all.insert(all.end(), groups.begin(), groups.end());
  }
  return all;
}

}  // namespace tilelab::internal
