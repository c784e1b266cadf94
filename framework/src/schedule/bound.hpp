// The lower bound that tells a search which schedules aren't worth timing. It never exceeds the timer's cycles.
#pragma once

#include "lowering/tiling.hpp"
#include "program/moving_address.hpp"

namespace tilelab::internal {

/// One micro-op over the tiles of a class, whose addresses differ in alignment.
struct LeastCost {
  /// The cycles on its pipe, in the cheapest tile and on average.
  double least = 0;
  double mean = 0;
  /// The average cycles for which the micro-op holds the whole memory.
  double memory = 0;
  /// From when the micro-op lets go of its pipe until its data has landed.
  double latency = 0;
};

/// Prices a transfer at each alignment that `address` takes in `tiles`.
LeastCost least_transfer_cost(const MachineModel& machine, Transfer transfer, const MovingAddress& address,
                              const TileClass& tiles, const MemoryShare& memory, Unit unit);

class Bound {
 public:
  /// `program` has the tensors of the tiling's kernel, which finds `residency` in the L2.
  Bound(const Tiling& tiling, const Program& program, const L2Hits& residency);

  double cycles(const Distribution& distribution, int buffers) const;

  /// A bound for any schedule with `grid`, from the stores alone and without expanding a tile.
  static double of_grid(const Group& group, const TileGrid& grid);

 private:
  static constexpr double unknown = 1e300;

  /// What the tiles ask of one pipe, with the memory to themselves.
  struct PipeDemand {
    double cycles = 0;
    /// The fewest cycles of any tile: on the pipe, and until the pipe's first micro-op has landed and can free its
    /// buffer.
    double least = unknown;
    double least_turn = unknown;
    /// The fewest cycles that a tile spends before its first micro-op on the pipe, and after its last.
    double head = unknown;
    double tail = unknown;
  };

  void add(const TileClass& tiles, const Program& program, const L2Hits& hits, const MemoryShare& memory);

  const Tiling& tiling_;
  std::vector<PipeDemand> pipes_;
  /// For how long all the transfers hold the whole memory.
  double memory_ = 0;
};

/// The fewest cycles of any kernel that loads and stores: one core's launch, and both latencies.
double least_kernel_cycles(const MachineModel& machine);

}  // namespace tilelab::internal
