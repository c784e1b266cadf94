// Makes kernels of a chosen schedule.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// A schedule with nothing left out. The tiling fits the UB, and stores partial results if `cores` splits a reduction.
struct Choice {
  std::shared_ptr<const Tiling> tiling;
  int cores = 1;
  int buffers = 1;

  Schedule schedule() const;
  Distribution distribution() const { return tiling->grid().distribute(cores, tiling->partials().has_value()); }
};

Kernel place_kernel(const Choice& choice);

/// The tensors in which a split reduction's cores leave their results, one for each accumulator.
std::vector<GlobalTensor> partials_of(const Choice& split);
/// The group that reduces the partial results. It is never split again, so the partials are merged in a fixed order.
std::shared_ptr<const Group> merging_group(const Choice& split);

}  // namespace tilelab::internal
