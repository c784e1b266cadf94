// The cost of one micro-op. The default schedule, the simulator and calibration all use these functions.
#pragma once

#include <algorithm>
#include <bit>

#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

/// What cycles are spent on.
enum class Cause : std::uint8_t { work, startup, bursts, misalignment, strides };

struct Cost {
  double cycles = 0;
  /// The part of `cycles` that rests on assumed parameters.
  double assumed = 0;
  std::array<double, static_cast<std::size_t>(Cause::strides) + 1> by_cause{};

  double operator[](Cause cause) const { return by_cause[static_cast<std::size_t>(cause)]; }

  void add(double more, Source source, Cause cause = Cause::work) {
    cycles += more;
    if (source == Source::assumed) assumed += more;
    by_cause[static_cast<std::size_t>(cause)] += more;
  }
  void add(const std::optional<Parameter>& parameter, double times, Cause cause = Cause::work) {
    if (parameter) add(parameter->value * times, parameter->source, cause);
  }
  void add(const Cost& other, double times) {
    cycles += other.cycles * times;
    assumed += other.assumed * times;
    for (std::size_t cause = 0; cause < by_cause.size(); ++cause) by_cause[cause] += other.by_cause[cause] * times;
  }
};

/// The simulator counts whole cycles, and nothing is free.
int64_t whole_cycles(double cycles);

Cost launch_cost(const MachineModel& machine, int cores, Unit unit = Unit::vector, bool convolves = false);

/// Throws `Error` if the machine has no cost for the opcode.
Cost vector_cost(const MachineModel& machine, const MicroOp& op);

/// What a vector micro-op must gather, because its operands are out of phase.
struct Gathers {
  /// The UB holds a 32-bit offset for each gathered element.
  int64_t table_bytes = 0;
  /// The chip gathers only elements of 16 and 32 bits.
  bool of_bytes = false;
  /// By source, whether it is gathered.
  std::array<bool, source_fields.size()> sources{};
};
Gathers gathers_of(const MachineModel& machine, const MicroOp& op);

/// The UB that a micro-op needs beside its operands: the offsets of its gathers, or its instruction's temporary.
int64_t scratch_bytes(const MachineModel& machine, const MicroOp& op);

/// How a vector micro-op fills the unit's repeats.
struct Lanes {
  double used = 0;
  double offered = 0;
};
Lanes vector_lanes(const MachineModel& machine, const MicroOp& op);

/// What each element of an elementwise micro-op costs at best, in any tile. Zero for other micro-ops.
double least_cycles_per_element(const MachineModel& machine, const MicroOp& op);

/// The bursts of a `COPY_IN` or `COPY_OUT` of `box`.
Bursts transfer_bursts(const MachineModel& machine, const Storage& storage, const MicroOp& op, const Box& box);

/// The bytes of a transfer, with each burst rounded up to whole blocks.
int64_t moved_bytes(const MachineModel& machine, const Bursts& bursts);

/// The largest power of two, up to a line, that every burst's address is a multiple of.
inline int64_t alignment_of(const MachineModel& machine, int64_t address, const Bursts& bursts) {
  const int64_t bits = address | bursts.spacing | static_cast<int64_t>(machine.line_bytes.value);
  return bits & -bits;
}

/// The best alignment that these bursts can have, or gain from: a boundary outside a burst costs it nothing.
inline int64_t best_alignment(const MachineModel& machine, const Bursts& bursts) {
  return alignment_of(machine, static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bursts.length))), bursts);
}

/// The pipes between global memory and a kernel of that unit.
inline Pipe load_pipe(Unit unit = Unit::vector) {
  return unit == Unit::vector ? info(Opcode::COPY_IN).pipe : Pipe::MTE2_L1;
}
inline Pipe store_pipe(Unit unit = Unit::vector) {
  return unit == Unit::cube ? Pipe::FIX : info(Opcode::COPY_OUT).pipe;
}

/// The properties of a transfer that its cost depends on.
struct Transfer {
  Pipe pipe{};
  Bursts bursts{};
  int64_t alignment = 1;
  /// The share of the transfer's bytes that the L2 serves, or takes without a write to main memory.
  double l2_hit = 0;
};

/// How long a transfer holds its pipe, if it has the memory to itself.
Cost transfer_cost(const MachineModel& machine, const Transfer& transfer);

/// The cost of a `COPY` between two of a core's memories. Each row is a burst, unless both views are dense.
Cost move_cost(const MachineModel& machine, Pipe pipe, const MicroOp& op);

/// An instruction's terms in the dtype of the micro-op's first operand.
InstructionCosts costs_of(const MachineModel& machine, const MicroOp& op, bool with_number);

/// The bytes that a transfer moves to or from main memory, including the lines that misalignment wastes.
double main_bytes(const MachineModel& machine, const Transfer& transfer);

double latency_of(const MachineModel& machine, Pipe pipe, double l2_hit);

/// The cycles from when a transfer releases its pipe, after `held` cycles, until its data arrives.
inline double latency_left(double latency, double held, double overlap) {
  return std::max(0.0, latency - overlap * held);
}

/// Cycles per byte on one core's link, for long aligned bursts.
double link_cycles_per_byte(const MachineModel& machine, Pipe pipe, double l2_hit);

/// One core's share of the main memory and the L2, which its loads and stores take turns on.
class MemoryShare {
 public:
  /// `main_read` and `main_written` are the kernel's bytes that miss L2: mixing the two directions slows the memory.
  MemoryShare(const MachineModel& machine, int cores, double main_read, double main_written);

  /// For how long `bytes` hold the share, of which `main_bytes` go on to the main memory.
  Cost cost(double bytes, double main_bytes) const;
  double cycles(double bytes, double main_bytes) const {
    return std::max(main_cycles_per_byte_.value * main_bytes, l2_cycles_per_byte_.value * bytes);
  }

 private:
  Parameter main_cycles_per_byte_;
  Parameter l2_cycles_per_byte_;
};

/// How many of the `stored` bytes that missed the L2 are not yet written back when the run ends. The L2 falls behind by
/// a share of the incoming bytes, up to its limit of dirty bytes.
inline double l2_backlog(const MachineModel& machine, double stored) {
  return std::min(stored * machine.l2_write_lag.value, machine.l2_bytes.value * machine.l2_dirty_share.value);
}

/// The share of a tensor that is still in L2 after `bytes_since` bytes, its own included, have passed through.
double l2_survival(const MachineModel& machine, double bytes_since);

}  // namespace tilelab::internal
