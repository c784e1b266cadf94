// The tuner skips a schedule on this bound alone, so unlike the estimate it must never pass the real cycles.
#include "schedule/estimate.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

double least_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                    const Distribution& distribution, int buffers) {
  // Some core has at least the average of each pipe's work, and some core has the most tiles.
  const double tiles = real(tiling.grid().most_tiles_of_a_core(distribution) - (distribution.parts > 1 ? 1 : 0));
  std::array<double, 3> pipes{};
  for (std::size_t pipe = 0; pipe < pipes.size(); ++pipe)
    pipes[pipe] = std::max(work.sum.cycles[pipe] / distribution.cores, tiles * work.least[pipe]);
  const auto [load, compute, store] = pipes;
  const double bytes = work.sum.read + work.sum.written;
  const double memory = MemoryShare(machine, 1, work.main_read, work.main_written)
                            .cost(bytes, 1 - share(work.main_read + work.main_written, bytes))
                            .cycles;
  double running = std::max({memory, std::max(load, compute) + machine.store.latency.value, store});
  if (work.chained) {
    // While the pipeline fills and drains, the other pipes do a tile's work.
    const auto [least_load, least_compute, least_store] = work.least;
    running = std::max({running, work.longest, load + least_compute + least_store, least_load + compute + least_store,
                        least_load + least_compute + store});
    if (buffers == 1 && work.most_ops <= 3)
      running = std::max(running,
                         (work.sum.cycles[1] + std::max(work.sum.cycles[0], work.sum.cycles[2])) / distribution.cores);
  }
  const double merge = distribution.parts > 1
                           ? launch_cost(machine, 1).cycles + machine.load.latency.value + machine.store.latency.value
                           : 0;
  return launch_cost(machine, distribution.cores).cycles + running + merge;
}

}  // namespace tilelab::internal
