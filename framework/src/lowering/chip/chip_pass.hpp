// Makes one tile's micro-ops obey the chip's rules, before its buffers are placed. Operators write dense views in any
// dtype, and know none of this. For a tile of bf16 [2, 17] out of longer rows:
//
//   before                          after
//   COPY_IN p[2, 17]                COPY_IN p[2, 17] strides [32, 1]     each burst has blocks of its own
//   RELU    q <- p                  CAST    s fp32 strides [24, 1] <- p  the chip has no bf16 arithmetic
//                                   RELU    t <- s
//                                   CAST    q strides [32, 1] <- t
//   COPY_OUT    <- q                COPY_OUT    <- q                     each burst starts on a block
#pragma once

#include "lowering/chip/tile_draft.hpp"

namespace tilelab::internal {

/// Returns whether `RowLayout::on_blocks` left a gap after some row. Without a gap, `packed` gives the same code.
bool apply_chip_rules(TileDraft& draft, const Group& group, RowLayout layout);

// The steps of the pass, in order.

/// Replaces FLOOR, CEIL and ROUND with exact arithmetic, for a target that lacks them.
void round_by_adding(TileDraft& draft, const MachineModel& machine);
/// Adds the casts for arithmetic that the chip does in fp32, and for casts that take several steps. Replaces what the
/// chip only estimates, and the comparisons that it lacks.
void convert_dtypes(TileDraft& draft, const MachineModel& machine);
/// Replaces reductions with elementwise work on halves, as far as that is cheaper.
void fold_reductions(TileDraft& draft, const MachineModel& machine);
/// Cuts a transfer in two where its bursts would meet inside a block, at an edge of tile layout's blocks.
void split_transfers(TileDraft& draft, const Group& group);
/// Gives each buffer its row pitch and phase, and rewrites the views.
bool lay_out_rows(TileDraft& draft, const Group& group, RowLayout layout);
/// Passes each transfer that still breaks a rule through a staging buffer.
void stage_transfers(TileDraft& draft, const Group& group, RowLayout layout);
/// Moves bytes as fp16 where the move needs a gather. Returns whether any move did.
bool widen_gathered_bytes(TileDraft& draft, const MachineModel& machine);
/// For a target that needs planes, rewrites each vector micro-op into micro-ops that the target can express.
void fit_planes(TileDraft& draft, const MachineModel& machine);

/// The elements of each run of a transfer's box that is contiguous in global memory.
int64_t global_run(const MicroOp& transfer, const Group& group);

/// The extent of the last axis that is longer than 1.
int64_t row_length(const Shape& shape);

}  // namespace tilelab::internal
