// Totals a kernel's work, once for each class of tiles and before any of it runs.
#pragma once

#include "isa/opcodes.hpp"
#include "program/loop_tree.hpp"
#include "program/traffic.hpp"

namespace tilelab::internal {

/// What a kernel does in all, known before any of it runs.
struct KernelTotals {
  std::array<int64_t, opcode_count> micro_ops{};
  std::vector<TensorTraffic> traffic{};
  Lanes lanes{};
  /// The arithmetic that any schedule must do, on full repeats.
  double least_vector_cycles = 0;
  Unit unit = Unit::vector;
  /// The multiplications that its products need, and their cycles on full fractals.
  int64_t macs = 0;
  double least_cube_cycles = 0;
};

KernelTotals totals_of(const Program& program, const Kernel& kernel);

/// For each kernel, the share of each tensor that is in L2 when the kernel first touches it.
std::vector<L2Hits> l2_residency(const Program& program, const std::vector<KernelTotals>& all_totals);

}  // namespace tilelab::internal
