// What a hand-written kernel leaves to chance. Only UB buffers order micro-ops, so nothing orders two accesses to
// global memory.
#pragma once

#include <string>
#include <vector>

#include "timing/kernel_totals.hpp"

namespace tilelab::internal {

/// A warning for each tensor that the kernel both loads and stores, or of which two cores store the same bytes.
std::vector<std::string> race_warnings(const Program& program, int kernel, const KernelTotals& totals);

}  // namespace tilelab::internal
