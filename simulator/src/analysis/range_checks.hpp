// The faults that show without running: accesses out of range, and misplaced or overlapping operands.
#pragma once

#include "timing/kernel_totals.hpp"

namespace tilelab::internal {

/// Throws a `Fault` that names the kernel, the tile and the micro-op.
[[noreturn]] void fault(const Program& program, int kernel_index, const Kernel& kernel, const Instruction& instruction,
                        std::string_view problem);

/// Throws `Error` if the tensors or outputs of a hand-built program don't fit together.
void check_tensors(const Program& program);

/// Checks the kernel's cores, and that its buffers lie on blocks, inside the UB and apart.
void check_kernel(const Program& program, int kernel_index, const Kernel& kernel);

/// Checks that micro-op `op` stays inside its buffers and its tensor, in every tile of the class.
void check_ranges(const Program& program, int kernel_index, const Kernel& kernel, const TileClass& tiles, int op);

/// Runs all those checks, and gives each kernel's totals. The timer and the executor rely on the checks.
std::vector<KernelTotals> check_and_total(const Program& program);

}  // namespace tilelab::internal
