#pragma once

#include <tilelab/internal/references.hpp>

#include "global_memory.hpp"

namespace tilelab::internal {

/// Compares a tensor with its reference, computed from the very inputs that the simulator had.
std::optional<Mismatch> verify(const Program& program, const Reference& reference, const GlobalMemory& memory);

}  // namespace tilelab::internal
