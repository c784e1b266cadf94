// Makes kernels of a chosen schedule.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// A schedule with nothing left out. The tiling fits the UB, and stores partial results if `cores` splits it.
struct Choice {
  std::shared_ptr<const Tiling> tiling;
  int cores = 1;
  int buffers = 1;

  Distribution distribution() const { return tiling->grid().distribute(cores, tiling->partials().has_value()); }
};

Kernel place_kernel(const Choice& choice);

/// The tensors in which a split reduction's cores leave their results, one for each accumulator.
std::vector<GlobalTensor> partials_of(const Choice& split);
/// The kernel that merges those, under its default schedule. `program` has those tensors.
Kernel merging_kernel(const Choice& split, const Program& program);

/// Appends the group's kernel. A split reduction also appends its partial results, and a kernel that merges them.
void append_kernels(Program& program, const Choice& choice);

}  // namespace tilelab::internal
