// The cost of one micro-op. The default schedule, the simulator and calibration all use these functions.
#pragma once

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

Cost launch_cost(const MachineModel& machine, int cores);

/// Throws `Error` if the machine has no cost for the opcode.
Cost vector_cost(const MachineModel& machine, const MicroOp& op);

/// How a vector micro-op fills the unit's repeats.
struct Lanes {
  double used = 0;
  double offered = 0;
};
Lanes vector_lanes(const MachineModel& machine, const MicroOp& op);

/// What each element of an elementwise micro-op costs at best, in any tile. Zero for other micro-ops.
double least_cycles_per_element(const MachineModel& machine, const MicroOp& op);

/// The bursts of a `COPY_IN` or `COPY_OUT` of `box`.
Bursts transfer_bursts(const Storage& storage, const MicroOp& op, const Box& box);

/// With each burst rounded up to whole blocks.
int64_t moved_bytes(const MachineModel& machine, const Bursts& bursts);

/// Whether every burst starts on a line of global memory.
inline bool is_aligned(int64_t line_bytes, int64_t address, const Bursts& bursts) {
  return ((address | bursts.spacing) & (line_bytes - 1)) == 0;
}

/// A transfer on one core's own link, when a share `l2_hit` of its bytes is in L2.
Cost transfer_cost(const MachineModel& machine, Pipe pipe, const Bursts& bursts, bool aligned, double l2_hit);

/// Cycles per byte on one core's link, for long aligned bursts.
double link_cycles_per_byte(const MachineModel& machine, Pipe pipe, double l2_hit);

/// One core's share of the main memory and the L2, which its loads and stores take turns on.
class MemoryShare {
 public:
  /// `main_read` and `main_written` are the kernel's bytes that miss L2: mixing the two directions slows the memory.
  MemoryShare(const MachineModel& machine, int cores, double main_read, double main_written);

  /// How long a transfer holds the share.
  Cost cost(double bytes, double l2_hit) const;

 private:
  Parameter main_cycles_per_byte_;
  Parameter l2_cycles_per_byte_;
};

/// The share of a tensor that is still in L2 after `bytes_since` bytes, its own included, have passed through.
double l2_survival(const MachineModel& machine, double bytes_since);

}  // namespace tilelab::internal
