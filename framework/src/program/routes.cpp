// Which pipe runs a micro-op, and where its buffers lie, by the machine's tables.
#include "program/routes.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "program/loop_tree.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

Pipe pipe_of(const MicroOp& op, const Kernel& kernel, const Machine& machine) {
  const auto memory_of = [&](const View& view) -> std::string_view {
    if (!view.exists()) return global_memory;
    const std::string& memory = kernel.ub[kernel.loops->in_slot(view.buffer, 0)].memory;
    return memory.empty() ? unified_buffer : memory;
  };
  bool is_in_ub = true;
  for_each_view(op, [&](const View& view) { is_in_ub = is_in_ub && memory_of(view) == unified_buffer; });
  if (is_in_ub) return info(op.opcode).pipe;
  if (!is_transfer(op.opcode) && op.opcode != Opcode::COPY)
    throw Error("", "the vector unit reaches only the UB. COPY its operands there first");
  const PipeRow* row = machine.model().find_pipe(memory_of(op.a), memory_of(op.dst));
  if (row != nullptr) return row->pipe;
  throw Error("", fmt::format("{} has no pipe from {} to {}. Add one under \"pipes\" in its file",
                              shortened(machine.name()), memory_of(op.a), memory_of(op.dst)));
}

std::vector<int64_t> core_addresses(const Kernel& kernel) {
  std::vector<int64_t> addresses;
  int64_t end = kernel.ub_bytes();
  for (const UbBuffer& buffer : kernel.ub) {
    addresses.push_back(buffer.memory.empty() ? buffer.offset : round_up(end, buffer_alignment));
    end = std::max(end, addresses.back() + buffer.bytes);
  }
  addresses.push_back(end);
  return addresses;
}

}  // namespace tilelab::internal
