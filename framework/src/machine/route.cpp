// Finds a micro-op's pipe in the machine's tables, and prices the micro-ops that stay inside a core. docs/cube.md has
// the rates.
#include "machine/route.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "isa/matrices.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// HF32 runs at the rate of the 16-bit dtypes, on blocks of the same 32 bytes.
InstructionCosts mmad_terms(const MachineModel& machine, const MicroOp& op) {
  return op.hf32 ? machine.instructions[index_of(op.opcode)][0].usual : costs_of(machine, op, false);
}

Cost mmad_cost(const MachineModel& machine, const MicroOp& op) {
  const InstructionCosts terms = mmad_terms(machine, op);
  const auto [rows, columns, depth] = op.matrix;
  Cost cost;
  cost.add(terms.startup, 1, Cause::startup);
  cost.add(terms.per_repeat, real(ceil_div(rows, fractal_rows) * ceil_div(columns, fractal_rows) *
                                  ceil_div(depth, fractal_columns(op.a.dtype))));
  return cost;
}

/// How many times longer an `IMG2COL` takes than a plain move of the same fractals.
double img2col_slowdown(const MicroOp& op) {
  constexpr double slowest = 8;
  const int stride = op.patches.strides[1];
  if (stride != 1 && stride != 2 && stride != 4) return slowest;
  const int64_t across = window_places(op, 1);
  double total = 0;
  for (int64_t first = 0; first < op.matrix.rows; first += fractal_rows) {
    const int64_t image_rows =
        (std::min<int64_t>(first + fractal_rows, op.matrix.rows) - 1) / across - first / across + 1;
    total += std::min(slowest, stride + (image_rows > 1 ? real(image_rows) / 2 : 0));
  }
  return total / real(ceil_div(op.matrix.rows, fractal_rows));
}

Cost fractal_move_cost(const MachineModel& machine, const MicroOp& op, const Route& route) {
  const TransferCosts& costs = machine.costs_of(route.pipe);
  const Parameter& rate = route.target->fill_rate.value > 0 ? route.target->fill_rate : costs.bytes_per_cycle;
  const double cycles = real(volume(op.dst.shape) * size_of(op.dst.dtype)) / rate.value;
  Cost cost;
  cost.add(costs.issue, 1, Cause::startup);
  cost.add(costs.per_burst, 1, Cause::bursts);
  cost.add(cycles, rate.source);
  if (op.opcode == Opcode::IMG2COL) cost.add(cycles * (img2col_slowdown(op) - 1), rate.source, Cause::strides);
  return cost;
}

/// The workspace holds dense rows, which a vector core moves in one burst and a cube core row by row. Writes to the
/// workspace don't delay the L2's readers.
LocalCost exchange_cost(const MachineModel& machine, const MicroOp& op, const Pipe& pipe) {
  const int64_t elements = op.matrix.exists() ? int64_t{op.matrix.rows} * op.matrix.columns : volume(op.dst.shape);
  const int64_t count = op.matrix.exists() && !is_vector_core_pipe(pipe) ? op.matrix.rows : 1;
  Bursts bursts{count, elements / count * size_of(op.dst.dtype), count};
  bursts.spacing = count > 1 ? bursts.length : 0;
  return {transfer_cost(machine, {pipe, bursts, alignment_of(machine, 0, bursts), 1}), latency_of(machine, pipe, 1),
          pipe.flow() == Flow::load ? real(moved_bytes(machine, bursts)) : 0};
}

/// Throws `Error` if an operand of a cube micro-op lies in the wrong memory.
void require_cube_operands(const MicroOp& op, const OperandMemories& memories) {
  using enum CoreMemory;
  if (op.opcode == Opcode::MMAD && memories != OperandMemories{name_of(l0c), name_of(l0a), name_of(l0b)})
    throw Error("", "MMAD needs `a` in L0A, `b` in L0B and `dst` in L0C");
  if (op.opcode == Opcode::IMG2COL && memories != OperandMemories{name_of(l0a), name_of(l1)})
    throw Error("", "IMG2COL needs `a` in L1 and `dst` in L0A");
  if ((op.narrows || op.relu) && memories[1] != name_of(l0c))
    throw Error("", "only a store from L0C narrows, or applies ReLU");
}

}  // namespace

Route route_of(const MachineModel& machine, const MicroOp& op, const OperandMemories& memories) {
  require_cube_operands(op, memories);
  if (std::ranges::all_of(memories, &std::string_view::empty)) {
    if (op.matrix.exists()) throw Error("", "a vector core moves no `matrix`. Leave that key out");
    return {info(op.opcode).pipe};
  }
  const std::string_view to = op.dst.exists() ? memories[0] : global_memory;
  const std::string_view from = op.a.exists() ? memories[1] : global_memory;
  // A fill of L0C, or a copy from the bias table, sets the value that the next MMAD starts its sums from.
  const bool begins_sums =
      to == name_of(CoreMemory::l0c) &&
      (op.opcode == Opcode::VEC_DUP || (op.opcode == Opcode::COPY && from == name_of(CoreMemory::bias_table)));
  if (begins_sums || op.opcode == Opcode::MMAD) return {Pipe::M, machine.find_memory(to)};
  if (!is_transfer(op.opcode) && op.opcode != Opcode::COPY && op.opcode != Opcode::IMG2COL)
    throw Error("", "the vector unit reaches only the UB. COPY its operands there first");
  const PipeRow* row = machine.find_pipe(from, to);
  if (row == nullptr || !is_transfer(row->pipe)) {
    throw Error(
        "", fmt::format("{} has no pipe from {} to {}. Add one under \"pipes\" in its file", shortened(machine.name),
                        from.empty() ? unified_buffer : from, to.empty() ? unified_buffer : to));
  }
  const std::string_view workspace = name_of(CoreMemory::workspace);
  return {row->pipe, machine.find_memory(to), from == workspace || to == workspace};
}

LocalCost local_cost(const MachineModel& machine, const MicroOp& op, const Route& route) {
  if (route.pipe == Pipe::M) return {op.opcode == Opcode::MMAD ? mmad_cost(machine, op) : Cost()};
  if (!is_transfer(route.pipe)) return {vector_cost(machine, op)};
  if (route.through_l2) return exchange_cost(machine, op, route.pipe);
  return {op.matrix.exists() ? fractal_move_cost(machine, op, route) : move_cost(machine, route.pipe, op),
          machine.costs_of(route.pipe).latency.value};
}

Cost shared_by_pair(Cost cost, const Pipe& pipe, Unit unit) {
  if (unit != Unit::mixed || !is_vector_core_pipe(pipe)) return cost;
  Cost shared;
  shared.add(cost, 1.0 / vector_cores_of_a_cube);
  shared.add(cost[Cause::startup] - shared[Cause::startup], Source::measured, Cause::startup);
  return shared;
}

double least_cycles_per_mac(const MachineModel& machine, const MicroOp& mmad) {
  return mmad_terms(machine, mmad).per_repeat.value_or(Parameter()).value /
         real(fractal_rows * fractal_rows * fractal_columns(mmad.a.dtype));
}

}  // namespace tilelab::internal
