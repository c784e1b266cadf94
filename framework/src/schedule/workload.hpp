// What a tiling asks of the pipes and the memory, summed over its classes, before cores and buffers are chosen.
#pragma once

#include <numeric>

#include "isa/opcodes.hpp"
#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// What the kernel will find in L2, guessed from its own traffic: the simulator knows the kernels before and after,
/// but they have no schedules yet.
L2Hits likely_residency(const Tiling& tiling, const Program& program);

/// A figure for each pipe.
struct ByPipe : std::array<double, all_pipes.size()> {
  double& operator[](Pipe pipe) { return (*this).data()[index_of(pipe)]; }
  double operator[](Pipe pipe) const { return (*this).data()[index_of(pipe)]; }
};

/// What one tile asks, or the sum over several.
struct Demand {
  /// For how long it holds each pipe, with the memory to itself.
  ByPipe cycles{};
  /// For each pipe that transfers: its micro-ops, and for how long they hold the whole memory.
  ByPipe transfers{};
  ByPipe memory{};
  /// For each of those pipes: for how many of V's cycles its buffers are in use, from the first micro-op on one of them
  /// to the last.
  ByPipe lent{};
  /// The cycles of each tile's busiest pipe.
  double paced = 0;

  double total() const { return std::accumulate(cycles.begin(), cycles.end(), 0.0); }
  /// On the share of one of so many cores.
  double shared(int cores) const { return (memory[Pipe::MTE2] + memory[Pipe::MTE3]) * cores; }
  void add(const Demand& other, double times);
};

struct Workload {
  Demand sum;
  /// By class, the sum over the classes before it, and last the sum over all. Empty for a sample, or very many classes.
  std::vector<Demand> before;
  /// The longest stretch of tiles that are nearly all alike.
  double longest_stretch = 1;
  /// The cycles of the tile that takes longest.
  double longest = 0;
  /// The standard deviation of the tiles' cycles, over their mean.
  double spread = 0;
  /// By pipe, the fewest and the most cycles that any tile asks.
  ByPipe least{};
  ByPipe most{};
  /// By pipe, the longest latency of a transfer.
  ByPipe latency{};
  /// In every tile, each micro-op needs the one before it.
  bool chained = true;
  int64_t most_ops = 0;
  /// Some tile is stored from the buffer that it was loaded into.
  bool stores_what_it_loads = false;
};

/// Under `best_case` no figure passes the real one: `sum` as a whole, and `before` for any range of tiles.
enum class Assumption : std::uint8_t { likely, best_case };

Workload workload_of(const Tiling& tiling, const Program& program, const L2Hits& residency, Assumption assumption);
/// With the `likely_residency`.
Workload likely_workload(const Tiling& tiling, const Program& program);

struct CoreDemand {
  int core = 0;
  double tiles = 0;
  Demand demand{};
};

/// A core with the most tiles, each of them average.
CoreDemand average_core(const Tiling& tiling, const Workload& work, const Distribution& distribution);

/// The core whose own tiles hold a pipe or its share of the memory for longest. Nothing if the workload can't tell.
std::optional<CoreDemand> busiest_core(const Tiling& tiling, const Workload& work, const Distribution& distribution);

}  // namespace tilelab::internal
