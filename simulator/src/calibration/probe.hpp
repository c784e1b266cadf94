// Predicts one measurement.
#pragma once

#include <tilelab/calibrate.hpp>

#include "machine/cost.hpp"

namespace tilelab::internal {

/// The micro-op that a measurement timed, ready to be priced on any machine.
class Probe {
 public:
  /// Throws `Error`, with the field as its key, if no such micro-op exists.
  explicit Probe(const Measurement& measurement);

  /// The predicted cycles, before rounding to whole cycles.
  double cycles(const MachineModel& machine) const;
  /// What all the cores of a transfer move together. Zero for other micro-ops.
  double moved_bytes() const;
  /// The bytes of UB that the operands take.
  int64_t ub_bytes() const;
  bool is_cold() const { return l2_hit_ == 0; }

 private:
  MicroOp op_;
  Bursts bursts_;
  int64_t address_ = 0;
  int cores_ = 1;
  double l2_hit_ = 0;
};

}  // namespace tilelab::internal
