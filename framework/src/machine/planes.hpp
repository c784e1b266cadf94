// How a target that needs planes runs a vector micro-op. One instruction covers the last two axes: rows that start on
// blocks, at one pitch. A loop covers the other axes. The cost, the checker and the emitter all use these functions.
#pragma once

#include <optional>

#include "machine/machine_model.hpp"

namespace tilelab::internal {

/// How an instruction reads its last source, which is `a` in a copy and `b` otherwise.
enum class Reading : std::uint8_t {
  rows,        ///< Like the other sources.
  element,     ///< The scalar unit fetches one element, which then serves as a number.
  column,      ///< One element for each row.
  one_row,     ///< The same row for each row.
  transposed,  ///< With rows and columns swapped.
  picked,      ///< Every second or fourth element of each row.
  scalar,      ///< There is no instruction: the scalar unit moves one element at a time.
};

struct Planes {
  Reading reading = Reading::rows;
  /// The number of leading axes that loops cover, and of instructions that the loops issue.
  int looped_axes = 0;
  int64_t instructions = 1;
  /// The UB that the instruction needs for itself.
  int64_t scratch_bytes = 0;
};

/// Nothing if the target can't express the micro-op.
std::optional<Planes> planes_of(const MachineModel& machine, const MicroOp& op);

/// Whether all rows of the view are contiguous, and start equally far into a block.
bool has_even_rows(const MachineModel& machine, const View& view);
bool has_rows_on_blocks(const MachineModel& machine, const View& view);

/// Whether the opcode has a form with a number operand. The vendor's simulator treats a float within 1e-9 of the number
/// as equal, and stops at a division by the number zero.
bool takes_number(const MicroOp& op);

/// Whether the micro-op may also move the gaps between a plane's rows, which may never have been written.
inline bool moves_gaps(const MachineModel& machine, const MicroOp& op) {
  return machine.target.needs_planes && (op.opcode == Opcode::COPY || op.opcode == Opcode::GATHER);
}

/// Whether one instruction takes every `step`th element of a row, by a pattern that needs no table.
constexpr bool has_pick_pattern(int64_t step, DType dtype) {
  return (step == 2 || step == 4) && (size_of(dtype) == 2 || size_of(dtype) == 4);
}

/// The side of the square that the transposing instruction turns.
constexpr int64_t transpose_side(DType dtype) { return size_of(dtype) == 1 ? 32 : 16; }

}  // namespace tilelab::internal
