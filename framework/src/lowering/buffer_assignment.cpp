// Gives each tile's allocations a place among the kernel's buffers.
#include "lowering/buffer_assignment.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "isa/operands.hpp"

namespace tilelab::internal {

int BufferAssignment::allocate(int64_t bytes, BufferRole role) {
  allocations_.push_back({bytes, role});
  return static_cast<int>(allocations_.size()) - 1;
}

void BufferAssignment::check(const View& view) const {
  if (view.buffer >= std::ssize(allocations_)) throw Error("", "a view names a buffer that this tile didn't allocate.");
  if (!fits_buffer(view, allocations_[view.buffer].bytes)) {
    throw Error(
        "", fmt::format("a view of {} at offset {} with strides {} leaves its buffer of {} bytes.",
                        to_string(view.shape), view.offset, to_string(view.strides), allocations_[view.buffer].bytes));
  }
}

void BufferAssignment::find_roles_and_lifetimes(const std::vector<MicroOp>& ops) {
  for (std::size_t index = 0; index < ops.size(); ++index) {
    const MicroOp& op = ops[index];
    for_each_view(op, [&](const View& view) {
      Allocation& allocation = allocations_[view.buffer];
      allocation.last_use = index;
      if (allocation.role != BufferRole::temporary) return;
      if (op.opcode == Opcode::COPY_IN) allocation.role = BufferRole::in;
      if (op.opcode == Opcode::COPY_OUT) allocation.role = BufferRole::out;
    });
  }
}

int BufferAssignment::take(const Allocation& allocation, std::size_t op) {
  int ordinal = 0;
  std::size_t logical = 0;
  for (; logical < buffers_.size(); ++logical) {
    if (buffers_[logical].role != allocation.role) continue;
    if (free_from_[logical] <= op) break;
    ++ordinal;
  }
  if (logical == buffers_.size()) {
    buffers_.push_back({allocation.role, ordinal, 0});
    free_from_.push_back(0);
  }
  buffers_[logical].bytes = std::max(buffers_[logical].bytes, allocation.bytes);
  // Sharing a buffer that a transfer uses would make the pipes wait for each other.
  free_from_[logical] = allocation.role == BufferRole::temporary ? allocation.last_use + 1 : SIZE_MAX;
  return static_cast<int>(logical);
}

void BufferAssignment::assign(std::vector<MicroOp>& ops) {
  find_roles_and_lifetimes(ops);
  free_from_.assign(buffers_.size(), 0);
  for (std::size_t index = 0; index < ops.size(); ++index) {
    for_each_view(ops[index], [&](View& view) {
      Allocation& allocation = allocations_[view.buffer];
      if (allocation.logical < 0) allocation.logical = take(allocation, index);
      view.buffer = allocation.logical;
    });
  }
}

}  // namespace tilelab::internal
