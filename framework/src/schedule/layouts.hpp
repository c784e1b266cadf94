// The ways in which a tile can lie in the UB.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// A tiling, and the buffer counts with which it is the one to use for its tile.
struct LaidOut {
  std::shared_ptr<const Tiling> tiling;
  int least_buffers = 1;
  int most_buffers = 1;
};

/// The legal layouts of a tile that fit the UB. For each count of buffers it is the cheapest that fits, whatever the
/// cores, so that a tile and a count of buffers name one program. What it cost is added to `expanded_ops`.
std::vector<LaidOut> legal_layouts(const std::shared_ptr<const Group>& group, const Program& program, const Shape& tile,
                                   const Sampling& sampling = {}, int64_t* expanded_ops = nullptr);

/// Enough for a first estimate, from about so many tiles.
Sampling sampling_of(const Group& group, int64_t tiles);

}  // namespace tilelab::internal
