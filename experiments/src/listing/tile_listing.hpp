// Picks the tiles that a listing shows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <tilelab/program.hpp>
#include <vector>

#include "listing/tile_geometry.hpp"

namespace tilelab::internal {

struct ListedTile {
  int core = 0;
  std::optional<Dims> origin{};
  /// One line each.
  std::vector<std::string> micro_ops{};
  std::vector<BufferRows> rows{};
  std::vector<BurstGroup> bursts{};
  /// How many of the tiles looked at have these opcodes and shapes. It is 1 when all tiles are listed.
  int64_t alike = 1;
};

/// What a listing of one tile of each kind leaves out.
struct Omissions {
  int64_t kinds = 0;
  /// Set if it stopped looking after this many tiles.
  std::optional<int64_t> looked_at{};
};

/// Visits every tile of the kernel or, without `all`, the first tile of each of the first few kinds.
Omissions list_tiles(const Kernel& kernel, const Program& program, bool all,
                     const std::function<void(const ListedTile&)>& visit);

}  // namespace tilelab::internal
