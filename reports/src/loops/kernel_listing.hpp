// Picks what a listing shows of a kernel: its loops, or every tile.
#pragma once

#include "loops/tile_geometry.hpp"
#include "program/waits.hpp"

namespace tilelab::internal {

/// A kind of tile, or micro-ops outside the tiles.
struct ListedBody {
  bool is_tile = true;
  /// Where it first runs.
  int core = 0;
  std::optional<Dims> origin{};
  int64_t count = 1;
  /// One line each.
  std::vector<std::string> micro_ops{};
  /// The name of each buffer that `rows` and `waits` may refer to.
  std::vector<std::string> buffers{};
  std::vector<BufferRows> rows{};
  std::vector<BurstGroup> bursts{};
  std::vector<Wait> waits{};
};

struct KernelVisitor {
  /// Takes the start of a loop, its stop and its end.
  std::function<void(const TreeLine&)> loop;
  std::function<void(const ListedBody&)> body;
};

/// Visits the loops up to their first few dozen bodies, and returns how many it left out. With `all`, it visits each
/// body each time that it runs, and no loop.
int64_t list_kernel(const Kernel& kernel, const Program& program, bool all, const KernelVisitor& visit);

}  // namespace tilelab::internal
