// Checks a kernel's result against its reference.
#pragma once

#include "execution/global_memory.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// Compares a kernel's results with their reference, computed from the very inputs that the simulator had.
std::vector<Mismatch> verify(const Program& program, const Reference& reference, const GlobalMemory& memory,
                             KeptInputs& kept, int threads);

}  // namespace tilelab::internal
