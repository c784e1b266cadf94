// The tuner skips a schedule on this bound alone, so unlike the estimate it must never pass the real cycles.
// That holds for a workload of all the classes. From a sample of the tiles, the tuner allows for its error.
#include <cmath>

#include "schedule/estimate.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

double least_kernel_cycles(const MachineModel& machine) {
  return launch_cost(machine, 1).cycles + machine.load.latency.value + machine.store.latency.value;
}

double least_cycles(const Tiling& tiling, const Workload& work, const Distribution& distribution, int buffers,
                    const std::optional<CoreDemand>& busiest) {
  const MachineModel& machine = tiling.group().machine.model();
  const Demand known = busiest ? busiest->demand : Demand();
  // Some core has at least the average of each pipe's work, and some core has the most tiles.
  const double tiles = real(tiling.grid().most_tiles_of_a_core(distribution) - (distribution.parts > 1 ? 1 : 0));
  using enum Pipe;
  const auto busy = [&](Pipe pipe) {
    return std::max({work.sum.cycles[pipe] / distribution.cores, tiles * work.least[pipe], known.cycles[pipe]});
  };
  const double load = busy(MTE2);
  const double compute = busy(V);
  const double store = busy(MTE3);
  const Demand& sum = work.sum;
  const double memory = std::max(sum.shared(1), known.shared(distribution.cores));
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
  const double merge = distribution.parts > 1 ? least_kernel_cycles(machine) : 0;
  // Sums in floating point may come out a little high.
  return (launch_cost(machine, distribution.cores).cycles + running + merge) * (1 - 1e-9);
}

double least_cycles_of_stores(const Group& group, const TileGrid& grid) {
  const MachineModel& machine = group.machine.model();
  const double cores = machine.cores.value;
  // A buffer waits out its store's latency.
  double running =
      real(ceil_div(grid.result_tiles(), group.machine.cores())) * machine.store.latency.value / max_buffers;
  if (!group.root().operation->reduction) {
    const Storage storage(group.root().operation->result);
    const Bursts bursts = storage.bursts(Box::whole(grid.tile()), dense_strides(grid.tile()));
    double whole_tiles = 1;
    for (int axis = 0; axis < grid.tile().rank(); ++axis) whole_tiles *= real(grid.space()[axis] / grid.tile()[axis]);
    // Across the blocks of tile layout, more bursts can cost less than fewer that end inside sectors.
    const double sure = storage.is_linear() ? 1 : 0.5;
    const Transfer store{Pipe::MTE3, bursts, alignment_of(machine, 0, bursts)};
    running = std::max(running, sure * whole_tiles / cores * std::floor(transfer_cost(machine, store).cycles));
  }
  return launch_cost(machine, 1).cycles + running;
}

}  // namespace tilelab::internal
