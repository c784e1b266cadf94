// Which pipe runs a micro-op, by the memories of its operands, and what it costs there.
#pragma once

#include <array>
#include <string_view>

#include "machine/cost.hpp"

namespace tilelab::internal {

/// By operand, the name of its memory. Empty for the UB, and for an absent operand.
using OperandMemories = std::array<std::string_view, operand_fields.size()>;

struct Route {
  Pipe pipe{};
  /// The memory that the micro-op writes. Null for a store, or if all operands lie in the UB.
  const MemoryRow* target = nullptr;
  /// Whether the micro-op is a `COPY` to or from the workspace, which takes its turn on the L2.
  bool through_l2 = false;
};

/// Throws `Error` if the machine has no pipe that can run the micro-op.
Route route_of(const MachineModel& machine, const MicroOp& op, const OperandMemories& memories);

/// The cost of a micro-op that names no tensor.
struct LocalCost {
  Cost cost;
  double latency = 0;
  double l2_bytes = 0;
};

LocalCost local_cost(const MachineModel& machine, const MicroOp& op, const Route& route);

/// In a mixed kernel, two vector cores each take half the rows of a micro-op on their pipes, and each pays the full
/// start-up.
Cost shared_by_pair(Cost cost, const Pipe& pipe, Unit unit);

/// What one multiplication of the `MMAD` costs in full fractals.
double least_cycles_per_mac(const MachineModel& machine, const MicroOp& mmad);

}  // namespace tilelab::internal
