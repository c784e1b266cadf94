// Which pipe runs a micro-op, and where its buffers lie, by the machine's tables.
#include "program/routes.hpp"

#include <tilelab/error.hpp>

#include "isa/operands.hpp"
#include "program/loop_tree.hpp"
#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

Route route_of(const MicroOp& op, const Kernel& kernel, const Machine& machine) {
  OperandMemories memories;
  for (std::size_t operand = 0; operand < memories.size(); ++operand) {
    const View& view = op.*operand_fields[operand].view;
    if (view.exists()) memories[operand] = kernel.ub[kernel.loops->in_slot(view.buffer, 0)].memory;
  }
  return route_of(machine.model(), op, memories);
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
