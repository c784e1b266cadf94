// Holds a kernel's result against its reference.
#pragma once

#include "execution/global_memory.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// Compares a tensor with its reference, computed from the very inputs that the simulator had.
std::optional<Mismatch> verify(const Program& program, const Reference& reference, const GlobalMemory& memory,
                               int threads);

}  // namespace tilelab::internal
