// Predicts a schedule's cycles from its workload, without timing it. docs/tuning.md works an example.
//
// The busiest core runs n tiles, each a load, vector work and a store. The first passes through all three, and each
// further one adds a period: the slowest of the pipes, of the shared memory, and of the buffers. A buffer is taken from
// the start of its load until the vector work has read it, or from when that writes it until its store has landed. With
// b buffers such a span covers b tiles.
#include "schedule/estimate.hpp"

#include <cmath>

#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

using enum Pipe;

double fourth_power(double value) { return (value * value) * (value * value); }

/// One more launch, in which a core loads the partial results, adds them up, and stores.
double merge_cycles(const Tiling& tiling, const MachineModel& machine, int64_t parts) {
  const Operation& operation = *tiling.group().root().operation;
  const double bytes = real(volume(operation.result.shape()) * parts * size_of(operation.reduction->accumulator));
  return least_kernel_cycles(machine) + 2 * bytes * link_cycles_per_byte(machine, MTE2, 1);
}

}  // namespace

double estimate_cycles(const Tiling& tiling, const Workload& work, const Distribution& distribution, int buffers,
                       const std::optional<CoreDemand>& busiest) {
  const MachineModel& machine = tiling.group().machine.model();
  const CoreDemand core = busiest ? *busiest : average_core(tiling, work, distribution);
  const double tiles = core.tiles;
  Demand tile;
  tile.add(core.demand, 1 / tiles);

  const auto held = [&](Pipe pipe) { return std::max(tile.cycles[pipe], tile.memory[pipe] * distribution.cores); };
  const auto landed = [&](Pipe pipe) {
    const double last = held(pipe) / std::max(1.0, tile.transfers[pipe]);
    return held(pipe) +
           std::min(1.0, tile.transfers[pipe]) * latency_left(work.latency[pipe], last, machine.latency_overlap.value);
  };
  const double compute = tile.cycles[V];
  const double through = landed(MTE2) + compute + landed(MTE3);
  // A buffer that is free early hides the next transfer only as far as tiles are alike.
  const double unevenness = std::min(1.0, 3 * work.spread);
  const auto taken = [&](Pipe pipe) { return landed(pipe) + std::lerp(tile.lent[pipe], compute, unevenness); };
  const double span = work.stores_what_it_loads ? through : std::max(taken(MTE2), taken(MTE3));

  // Where the memory and the buffers are about as tight, each makes the other wait: the 4-norm of the two.
  const double queued =
      std::sqrt(std::sqrt(fourth_power(tile.shared(distribution.cores)) + fourth_power(span / buffers)));
  double period = std::max({held(MTE2), compute, held(MTE3), queued});
  // Buffers can't even out long stretches of tiles that need different pipes.
  const bool has_stretches = work.longest_stretch > 2 * buffers || (work.least[MTE2] == 0 && tiles > 2 * max_buffers);
  if (has_stretches) period = std::max(period, tile.paced);
  // With one buffer, a load and a store run at the same time, and the memory idles while V uses both buffers.
  const double uses_both = std::max(0.0, tile.lent[MTE2] + tile.lent[MTE3] - compute);
  if (buffers == 1) period = std::max(period, uses_both + tile.shared(distribution.cores));
  const double merge = distribution.parts > 1 ? merge_cycles(tiling, machine, distribution.parts) : 0;
  return launch_cost(machine, distribution.cores).cycles + through + (tiles - 1) * period + merge;
}

}  // namespace tilelab::internal
