// Checks a kernel and totals its work, once for each class of tiles and before any of it runs.
#pragma once

#include "isa/opcodes.hpp"
#include "program/traffic.hpp"

namespace tilelab::internal {

/// What a kernel does in all, known before any of it runs.
struct KernelTotals {
  std::array<int64_t, opcode_count> micro_ops{};
  std::vector<TensorTraffic> traffic;
  Lanes lanes;
  /// The arithmetic that any schedule must do, on full repeats.
  double least_vector_cycles = 0;
};

/// Throws `Fault` for an access out of range or a misplaced buffer. The timer and the executor rely on that.
KernelTotals check_and_total(const Program& program, int kernel_index, const Kernel& kernel);
std::vector<KernelTotals> check_and_total(const Program& program);

/// For each kernel, the share of each tensor that is in L2 when the kernel first touches it.
std::vector<L2Hits> l2_residency(const Program& program, const std::vector<KernelTotals>& all_totals);

/// The fewest cycles that any schedule could take for this work.
int64_t roofline_cycles(const MachineModel& machine, const MicroOpStream& stream, const KernelTotals& totals,
                        const L2Hits& residency);

/// The same for any cut of the program's graph into kernels.
int64_t graph_roofline_cycles(const Program& program, const std::vector<KernelTotals>& all_totals);

}  // namespace tilelab::internal
