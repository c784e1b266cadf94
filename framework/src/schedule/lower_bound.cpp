// The tuner skips a schedule on this bound alone, so unlike the estimate it must never pass the real cycles.
#include "schedule/estimate.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

double least_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                    const Distribution& distribution, int buffers) {
  // Some core has at least the average of each pipe's work, and some core has the most tiles.
  const double tiles = real(tiling.grid().most_tiles_of_a_core(distribution) - (distribution.parts > 1 ? 1 : 0));
  using enum Pipe;
  const auto busy = [&](Pipe pipe) {
    return std::max(work.sum.cycles[pipe] / distribution.cores, tiles * work.least[pipe]);
  };
  const double load = busy(MTE2);
  const double compute = busy(V);
  const double store = busy(MTE3);
  const Workload::PerTile& sum = work.sum;
  const double memory = MemoryShare(machine, 1, sum.main_bytes[MTE2], sum.main_bytes[MTE3])
                            .cost(sum.bytes[MTE2] + sum.bytes[MTE3], sum.main_bytes[MTE2] + sum.main_bytes[MTE3])
                            .cycles;
  double running = std::max({memory, std::max(load, compute) + machine.store.latency.value, store});
  // A buffer isn't used again before its transfer has landed.
  for (const Pipe pipe : {MTE2, MTE3}) {
    if (work.least[pipe] > 0) running = std::max(running, tiles / buffers * latency_of(machine, pipe, 1));
  }
  if (work.chained) {
    // While the pipeline fills and drains, the other pipes do a tile's work.
    const double least_load = work.least[MTE2];
    const double least_compute = work.least[V];
    const double least_store = work.least[MTE3];
    running = std::max({running, work.longest, load + least_compute + least_store, least_load + compute + least_store,
                        least_load + least_compute + store});
    if (buffers == 1 && work.most_ops <= 3)
      running = std::max(running, (sum.cycles[V] + std::max(sum.cycles[MTE2], sum.cycles[MTE3])) / distribution.cores);
  }
  const double merge = distribution.parts > 1
                           ? launch_cost(machine, 1).cycles + machine.load.latency.value + machine.store.latency.value
                           : 0;
  return launch_cost(machine, distribution.cores).cycles + running + merge;
}

}  // namespace tilelab::internal
