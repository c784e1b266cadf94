// Gives each tile's allocations a place among the kernel's buffers.
#include "lowering/buffer_assignment.hpp"

#include <algorithm>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"

namespace tilelab::internal {

void BufferAssignment::find_lifetimes(const TileDraft& draft) {
  lifetimes_.clear();
  for (const Allocation& allocation : draft.allocations) lifetimes_.push_back({allocation.role});
  const std::vector<MicroOp>& ops = draft.code->ops;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    for_each_view(ops[index], [&](const View& view) {
      Lifetime& life = lifetimes_[view.buffer];
      life.last = index;
      if (life.role != BufferRole::temporary || !is_real_transfer(ops[index])) return;
      if (ops[index].opcode == Opcode::COPY_IN) life.role = BufferRole::in;
      if (ops[index].opcode == Opcode::COPY_OUT) life.role = BufferRole::out;
    });
  }
}

/// The logical buffer of a temporary that the op can overwrite with its result, or -1.
int BufferAssignment::spent_operand(const MicroOp& op, std::size_t index) const {
  if (!is_elementwise(info(op.opcode).form) || lifetimes_[op.dst.buffer].role != BufferRole::temporary) return -1;
  int found = -1;
  for_each_source(op, [&](const View& view) {
    const Lifetime& life = lifetimes_[view.buffer];
    bool is_spent = life.role == BufferRole::temporary && life.last == index;
    for_each_source(op, [&](const View& other) {
      is_spent = is_spent && (other.buffer != view.buffer || is_same_place(other, op.dst));
    });
    if (is_spent && found < 0) found = life.logical;
  });
  return found;
}

/// Transfers and accumulators take their role's buffers in order, so that all tiles agree on them. A temporary takes
/// the free buffer nearest its size.
int BufferAssignment::free_buffer(BufferRole role, CoreMemory memory, int64_t bytes, std::size_t index) {
  const auto which = static_cast<std::size_t>(memory);
  const int turn = role == BufferRole::staged ? turns_[which]++ % (one_way_[which] ? 1 : 2) : -1;
  int best = -1;
  int ordinal = 0;
  const auto misfit = [&](int logical) { return std::abs(buffers_[logical].bytes - bytes); };
  for (int logical = 0; logical < std::ssize(buffers_); ++logical) {
    if (buffers_[logical].role != role || buffers_[logical].memory != memory) continue;
    if (ordinal++ == turn) return logical;
    if (turn < 0 && free_from_[logical] <= index &&
        (best < 0 || (role == BufferRole::temporary && misfit(logical) < misfit(best))))
      best = logical;
  }
  if (best >= 0) return best;
  buffers_.push_back({role, ordinal, 0, memory});
  free_from_.push_back(0);
  return static_cast<int>(buffers_.size()) - 1;
}

void BufferAssignment::reserve(BufferRole role, int64_t bytes) {
  if (bytes == 0) return;
  LogicalBuffer& buffer = buffers_[free_buffer(role, CoreMemory::ub, bytes, 0)];
  buffer.bytes = std::max(buffer.bytes, bytes);
}

void BufferAssignment::assign(TileDraft& draft) {
  find_lifetimes(draft);
  free_from_.assign(buffers_.size(), 0);
  turns_ = {};
  for (std::size_t index = 0; index < draft.code->ops.size(); ++index) {
    MicroOp& op = draft.code->ops[index];
    for_each_view(op, [&](const View& view) {
      Lifetime& life = lifetimes_[view.buffer];
      if (life.logical >= 0) return;
      const int64_t bytes = draft.allocations[view.buffer].bytes;
      if (&view == &op.dst) life.logical = spent_operand(op, index);
      if (life.logical < 0) life.logical = free_buffer(life.role, draft.allocations[view.buffer].memory, bytes, index);
      buffers_[life.logical].bytes = std::max(buffers_[life.logical].bytes, bytes);
      // Sharing a buffer that a transfer uses would make the pipes wait for each other.
      free_from_[life.logical] = life.role == BufferRole::temporary ? life.last + 1 : SIZE_MAX;
    });
    for_each_view(op, [&](View& view) { view.buffer = lifetimes_[view.buffer].logical; });
  }
}

}  // namespace tilelab::internal
