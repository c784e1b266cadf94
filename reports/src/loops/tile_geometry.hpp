// The row pitches and bursts of a tile's micro-ops: the numbers that a hand-written kernel needs. All are in bytes.
#pragma once

#include <span>
#include <tilelab/program.hpp>
#include <vector>

namespace tilelab::internal {

struct BufferRows {
  int buffer = 0;
  int64_t length = 0;
  /// The distance between the starts of two rows, or 0 if there is only one row.
  int64_t pitch = 0;
  /// The size of all rows together.
  int64_t bytes = 0;
};

/// Bursts of one transfer that share a length and gaps. Only a transfer in tile layout can have several groups.
struct BurstGroup {
  /// The transfer's place among its tile's micro-ops.
  std::size_t micro_op = 0;
  int64_t count = 0;
  int64_t length = 0;
  /// The most bursts that one instruction takes. If it is 1, both gaps are 0.
  int64_t per_instruction = 1;
  int64_t instructions = 0;
  /// From the end of one burst to the start of the next.
  int64_t global_gap = 0;
  int64_t ub_gap = 0;
};

/// For each buffer that the tile uses, the rows of its largest view.
std::vector<BufferRows> buffer_rows(std::span<const MicroOp> tile);

/// In the order of the transfers.
std::vector<BurstGroup> burst_groups(std::span<const MicroOp> tile, const Program& program);

}  // namespace tilelab::internal
