// Predicts a schedule's cycles from its workload, without timing it. docs/tuning.md works an example.
#pragma once

#include "schedule/workload.hpp"

namespace tilelab::internal {

/// Of any kernel that loads and stores: one core's launch, and both latencies.
double least_kernel_cycles(const MachineModel& machine);

/// A lower bound on the cycles, from a `best_case` workload. Its `busiest_core` tightens it.
double least_cycles(const Tiling& tiling, const Workload& work, const Distribution& distribution, int buffers,
                    const std::optional<CoreDemand>& busiest = std::nullopt);

/// The same for any schedule with that grid, from its stores alone and without expanding a tile.
double least_cycles_of_stores(const Group& group, const TileGrid& grid);

/// A closed-form guess at the cycles, close enough to rank schedules. It includes combining a split reduction.
/// Without the `busiest_core`, it takes all tiles as average.
double estimate_cycles(const Tiling& tiling, const Workload& work, const Distribution& distribution, int buffers,
                       const std::optional<CoreDemand>& busiest = std::nullopt);

}  // namespace tilelab::internal
