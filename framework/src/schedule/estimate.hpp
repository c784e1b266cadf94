// Predicts a schedule's cycles from its tile classes, without timing it. docs/tuning.md works an example.
#pragma once

#include <numeric>

#include "isa/opcodes.hpp"
#include "lowering/tiling.hpp"
#include "machine/cost.hpp"

namespace tilelab::internal {

/// The share of a tensor's bytes that a kernel finds in L2, or leaves there without a write to main memory.
struct L2Hits {
  struct Entry {
    int tensor = 0;
    double read = 0;
    double write = 0;
  };
  std::vector<Entry> entries;

  double of(int tensor, Pipe pipe) const;
};

/// A guess from sizes alone: the simulator knows the kernels before and after, but they have no schedules yet.
L2Hits likely_hits(const Group& group, const Program& program);

/// A figure for each pipe.
struct ByPipe : std::array<double, all_pipes.size()> {
  double& operator[](Pipe pipe) { return at(index_of(pipe)); }
  double operator[](Pipe pipe) const { return at(index_of(pipe)); }
};

/// What a tiling asks of one core's pipes, before cores and buffers are chosen.
struct Workload {
  struct PerTile {
    /// For how long it holds each pipe, with the memory to itself.
    ByPipe cycles{};
    /// For each pipe that transfers: its micro-ops, its bytes, and those of them that main memory moves.
    ByPipe transfers{};
    ByPipe bytes{};
    ByPipe main_bytes{};

    double total() const { return std::accumulate(cycles.begin(), cycles.end(), 0.0); }
  };

  /// Summed over the kernel.
  PerTile sum;
  /// Each tile's busiest pipe, summed.
  double paced = 0;
  /// The longest stretch of tiles that are nearly all alike.
  double phase = 1;
  /// The most that any tile asks, of each.
  PerTile heaviest;
  /// The cycles of the tile that takes longest, and how many like it follow each other.
  double longest = 0;
  double streak = 1;
  /// By pipe, the least that any tile asks.
  ByPipe least{};
  /// By pipe, the longest latency of a transfer.
  ByPipe latency{};
  /// In every tile, each micro-op needs the one before it.
  bool chained = true;
  int64_t most_ops = 0;
  /// Some tile is stored from the buffer that it was loaded into.
  bool stores_what_it_loads = false;
};

enum class Assumption : std::uint8_t { likely, best_case };

/// `best_case` takes every transfer as aligned, so that no core can do the work sooner.
Workload workload_of(const Tiling& tiling, const Program& program, const L2Hits& hits, Assumption assumption);

/// A lower bound on the cycles, from a `best_case` workload.
double least_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                    const Distribution& distribution, int buffers);

/// A closed-form guess at the cycles, close enough to rank schedules. It includes combining a split reduction.
double estimate_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                       const Distribution& distribution, int buffers);

}  // namespace tilelab::internal
