// Picks what a listing shows of a kernel: its loops, or every tile.
#pragma once

#include "loops/tile_geometry.hpp"
#include "program/waits.hpp"

namespace tilelab::internal {

/// A kind of tile, or micro-ops outside the tiles.
struct ListedBody {
  bool is_tile = true;
  /// The core and the origin at which the body first runs.
  int core = 0;
  std::optional<Dims> origin{};
  int64_t count = 1;
  /// One line for each micro-op.
  std::vector<std::string> micro_ops{};
  /// The name of each buffer that `rows` and `waits` may refer to.
  std::vector<std::string> buffers{};
  std::vector<BufferRows> rows{};
  std::vector<BurstGroup> bursts{};
  std::vector<Wait> waits{};
};

struct KernelVisitor {
  /// Called at a loop's start, at its `stop` and at its end.
  std::function<void(const TreeLine&)> loop;
  std::function<void(const ListedBody&)> body;
};

/// Visits the loops up to their first few dozen bodies, and returns how many bodies were left out. With `all`, it
/// visits a body each time that the body runs, and visits no loop.
int64_t list_kernel(const Kernel& kernel, const Program& program, bool all, const KernelVisitor& visit);

}  // namespace tilelab::internal
