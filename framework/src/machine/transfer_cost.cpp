// What a launch and a transfer cost, and how the cores share the memory.
#include "isa/operands.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

Cost link_cost(const MachineModel& machine, Pipe pipe, double bytes, double l2_hit) {
  Cost cost;
  const auto add = [&](const Parameter& rate, double part) { cost.add(bytes * part / rate.value, rate.source); };
  const double from_l2 = pipe.flow() == Flow::load ? l2_hit : 0;
  add(machine.costs_of(pipe).bytes_per_cycle, 1 - from_l2);
  if (from_l2 > 0) add(machine.costs_of(pipe).l2_bytes_per_cycle, from_l2);
  return cost;
}

double cycles_per_byte(const MachineModel& machine, const Parameter& gb_per_s) {
  return machine.clock_mhz.value / (gb_per_s.value * 1e3);
}

}  // namespace

Cost launch_cost(const MachineModel& machine, int cores, Unit unit, bool convolves) {
  Cost cost;
  if (unit == Unit::mixed) cost.add(machine.mixed_launch_us, machine.clock_mhz.value);
  if (unit == Unit::cube)
    cost.add(convolves ? machine.conv_launch_us : machine.cube_launch_us, machine.clock_mhz.value);
  cost.add(machine.launch_base_us, machine.clock_mhz.value);
  cost.add(machine.launch_per_core_us,
           machine.clock_mhz.value * cores * (unit == Unit::mixed ? 1 + vector_cores_of_a_cube : 1));
  return cost;
}

Bursts transfer_bursts(const MachineModel& machine, const Storage& storage, const MicroOp& op, const Box& box) {
  if (is_indexed(op)) {
    const IndexedPart part(op);
    MicroOp one{op.opcode};
    (op.opcode == Opcode::COPY_IN ? one.dst : one.a) = {0, main_view(op).dtype, 0, part.box.shape, part.strides};
    Bursts bursts = transfer_bursts(machine, storage, one, {box.origin, part.box.shape});
    bursts.indices = volume(part.indices);
    bursts.count *= bursts.indices;
    bursts.are_ordered = op.opcode == Opcode::COPY_OUT && !op.adds;
    for (int axis = 0; axis < box.rank(); ++axis)
      bursts.spacing |= box.shape[axis] > part.box.shape[axis] ? storage.strides()[axis] * storage.element_size() : 0;
    return bursts;
  }
  if (op.matrix.exists()) {
    // Fractals scatter each row, so rows that are neighbours in global memory don't join.
    const int last = box.rank() - 1;
    Bursts rows = storage.bursts(box, dense_strides(box.shape.with(last, box.shape[last] + 1)));
    rows.ub_step = round_up(rows.length, machine.block());
    return rows;
  }
  const Target& target = machine.target;
  Bursts bursts = storage.bursts(box, main_view(op).strides);
  if (!target.needs_planes) return bursts;
  if (!storage.has_strides()) {
    // An instruction takes the blocks of one row, since a tile's rows may cross from band to band anywhere.
    const int64_t columns = box.shape[box.rank() - 1];
    bursts.in_a_row = ceil_div(columns, layout_block);
    bursts.count = volume(box.shape) / columns * bursts.in_a_row;
    bursts.length = columns * storage.element_size() / bursts.in_a_row;
    return bursts;
  }
  // A load may overwrite its plane's whole pitch.
  const bool has_pitch = bursts.ub_step == round_up(bursts.length, machine.block()) ||
                         (op.opcode == Opcode::COPY_OUT && bursts.ub_step >= bursts.length &&
                          bursts.ub_step <= target.most_pitch_blocks * machine.block());
  if (!has_pitch || bursts.in_a_row > target.most_loaded_rows || bursts.global_step > INT32_MAX) bursts.in_a_row = 1;
  return bursts;
}

int64_t moved_bytes(const MachineModel& machine, const Bursts& bursts) {
  return bursts.count * round_up(bursts.length, machine.block());
}

Cost transfer_cost(const MachineModel& machine, const Transfer& transfer) {
  const TransferCosts& costs = machine.costs_of(transfer.pipe);
  const Bursts& bursts = transfer.bursts;
  const double count = real(bursts.count);
  const auto covers_whole = [&](const Parameter& unit) {
    return (transfer.alignment | bursts.length) % static_cast<int64_t>(unit.value) == 0;
  };
  const int64_t instructions = ceil_div(bursts.count, bursts.in_a_row) *
                               ceil_div(bursts.in_a_row, static_cast<int64_t>(machine.max_bursts.value));

  Cost cost = link_cost(machine, transfer.pipe, real(moved_bytes(machine, bursts)), transfer.l2_hit);
  cost.add(costs.issue, real(instructions), Cause::startup);
  cost.add(costs.per_burst, count, Cause::bursts);
  cost.add(machine.scalar_per_index, real(bursts.indices), Cause::startup);
  if (bursts.are_ordered) cost.add(costs.latency, real(bursts.indices), Cause::startup);
  if (bursts.length % machine.block() != 0) cost.add(costs.per_ragged_burst, count, Cause::bursts);
  // A burst whose length is whole lines touches partial lines only because its address is misaligned.
  const Cause cause =
      bursts.length % static_cast<int64_t>(machine.line_bytes.value) == 0 ? Cause::misalignment : Cause::bursts;
  if (!covers_whole(machine.line_bytes)) cost.add(costs.per_partial_line, count, cause);
  if (!covers_whole(machine.sector_bytes)) cost.add(costs.per_partial_sector, count, cause);
  return cost;
}

Cost move_cost(const MachineModel& machine, Pipe pipe, const MicroOp& op) {
  const int last = op.dst.rank() - 1;
  const int64_t elements = volume(op.dst.shape);
  const int64_t length = op.dst.is_dense() && op.a.is_dense()                   ? elements
                         : op.dst.strides[last] == 1 && op.a.strides[last] == 1 ? op.dst.shape[last]
                                                                                : 1;
  const Bursts bursts{elements / length, length * size_of(op.dst.dtype)};
  Cost cost = link_cost(machine, pipe, real(moved_bytes(machine, bursts)), 0);
  cost.add(machine.costs_of(pipe).issue, 1, Cause::startup);
  cost.add(machine.costs_of(pipe).per_burst, real(bursts.count), Cause::bursts);
  return cost;
}

double main_bytes(const MachineModel& machine, const Transfer& transfer) {
  const Bursts& bursts = transfer.bursts;
  // The nearer its alignment comes to a whole line, the less a burst loses.
  const double severity =
      bursts.length > transfer.alignment ? 1 - real(transfer.alignment) / machine.line_bytes.value : 0;
  const double slowed = severity * real(bursts.count) * std::min(real(bursts.length), machine.misaligned_span.value);
  return (real(moved_bytes(machine, bursts)) + slowed * (1 / machine.misaligned_rate.value - 1)) *
         (1 - transfer.l2_hit);
}

double latency_of(const MachineModel& machine, Pipe pipe, double l2_hit) {
  return machine.costs_of(pipe).latency.value + machine.miss_latency.value * (1 - l2_hit);
}

double link_cycles_per_byte(const MachineModel& machine, Pipe pipe, double l2_hit) {
  return link_cost(machine, pipe, 1, l2_hit).cycles;
}

MemoryShare::MemoryShare(const MachineModel& machine, int cores, double main_read, double main_written) {
  // Two neighbouring accesses differ in direction most often when half of them are reads.
  const double reads = share(main_read, main_read + main_written);
  const double slowdown = 1 + machine.memory_turnaround.value * 4 * reads * (1 - reads);
  main_cycles_per_byte_ = {cycles_per_byte(machine, machine.memory_gb_per_s) * cores * slowdown,
                           machine.memory_gb_per_s.source};
  l2_cycles_per_byte_ = {cycles_per_byte(machine, machine.l2_gb_per_s) * cores, machine.l2_gb_per_s.source};
}

Cost MemoryShare::cost(double bytes, double main_bytes) const {
  // Every byte passes through the L2, and those that miss go on to the main memory.
  Cost main;
  Cost l2;
  main.add(main_cycles_per_byte_, main_bytes);
  l2.add(l2_cycles_per_byte_, bytes);
  return main.cycles > l2.cycles ? main : l2;
}

double l2_survival(const MachineModel& machine, double bytes_since) {
  const double size = machine.l2_bytes.value;
  const double all_gone = size * machine.l2_overflow.value;
  if (bytes_since >= all_gone) return 0;
  return bytes_since <= size ? 1 : (all_gone - bytes_since) / (all_gone - size);
}

}  // namespace tilelab::internal
