// Checks a kernel and totals its work, once for each class of tiles and before any of it runs.
#pragma once

#include "machine/cost.hpp"
#include "program/stream.hpp"
#include "schedule/estimate.hpp"

namespace tilelab::internal {

struct TensorTraffic {
  int tensor = 0;
  int64_t read = 0;
  int64_t written = 0;
  /// `read` without the bytes that are read again, as far as the indices read on each axis tell.
  int64_t first_reads = 0;
};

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

/// The hits over all of a kernel's transfers: it also finds what it has itself read before.
L2Hits overall_hits(const MachineModel& machine, const KernelTotals& totals, const L2Hits& residency);

/// The fewest cycles that any schedule could take for this work.
int64_t roofline_cycles(const MachineModel& machine, const MicroOpStream& stream, const KernelTotals& totals,
                        const L2Hits& residency);

/// The same for any cut of the program's graph into kernels.
int64_t graph_roofline_cycles(const Program& program, const std::vector<KernelTotals>& all_totals);

/// A kernel's cycles, launch included. Gives up with nothing once they are sure to pass `deadline`.
std::optional<int64_t> kernel_cycles(const Program& program, const Kernel& kernel, const KernelTotals& totals,
                                     const L2Hits& residency, int64_t deadline = INT64_MAX, int64_t* effort = nullptr);

}  // namespace tilelab::internal
