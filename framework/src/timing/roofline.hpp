// The cycles that no schedule of a kernel can beat, and those that no cut of a graph into kernels can.
#pragma once

#include "timing/kernel_totals.hpp"

namespace tilelab::internal {

/// The fewest cycles that any schedule could take for this work.
int64_t roofline_cycles(const MachineModel& machine, const KernelLoops& loops, const KernelTotals& totals,
                        const L2Hits& residency);

/// The roofline of a kernel of which only some traffic is known.
int64_t roofline_cycles(const MachineModel& machine, std::span<const TensorTraffic> traffic, const L2Hits& residency,
                        Unit unit);

/// The fewest cycles that any cut of the program's graph into kernels could take.
int64_t graph_roofline_cycles(const Program& program, const std::vector<KernelTotals>& all_totals);

}  // namespace tilelab::internal
