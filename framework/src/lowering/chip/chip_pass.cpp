// Runs the steps of the pass, and flattens the micro-ops that the steps leave dense.
#include "lowering/chip/chip_pass.hpp"

#include "isa/operands.hpp"

namespace tilelab::internal {
namespace {

/// `dims` with `last` in place of its last two entries.
Dims merged(const Dims& dims, int64_t last) {
  Dims result(std::span(dims.begin(), dims.rank() - 1));
  return result.with(result.rank() - 1, last);
}

/// Joins the last two axes, if they lie back to back in every operand.
bool join_rows(MicroOp& op) {
  const int last = op.dst.rank() - 1;
  const bool pads = info(op.opcode).form == Form::pad;
  const bool is_column = op.dst.shape[last] == 1;
  if (is_column && !op.dst.is_dense()) return false;  // rows of one element are in phase, and a strided row is not
  bool joins = !pads || op.a.shape[last] == op.dst.shape[last];
  for_each_view(op, [&](const View& view) {
    joins = joins &&
            (is_column || view.shape[last - 1] == 1 || view.strides[last - 1] == view.strides[last] * view.shape[last]);
  });
  if (!joins) return false;
  if (pads) op.at = merged(op.at, op.at[last - 1] * op.dst.shape[last]);
  for_each_view(op, [&](View& view) {
    view.strides = merged(view.strides, view.strides[is_column ? last - 1 : last]);
    view.shape = merged(view.shape, view.shape[last - 1] * view.shape[last]);
  });
  return true;
}

/// Each row takes whole repeats, so rows that would leave lanes empty run as one long row where they can.
void flatten(MicroOp& op, const MachineModel& machine) {
  if (is_transfer(op.opcode) || is_reduction(info(op.opcode).form) || op.opcode == Opcode::GATHER) return;
  while (op.dst.rank() > 1) {
    const int64_t length = op.dst.shape[op.dst.rank() - 1];
    const bool fills_repeats = length * size_of(op.dst.dtype) % static_cast<int64_t>(machine.repeat_bytes.value) == 0;
    if (fills_repeats || length == volume(op.dst.shape) || !join_rows(op)) return;
  }
}

}  // namespace

bool apply_chip_rules(TileDraft& draft, const Group& group, RowLayout layout) {
  if (layout == RowLayout::as_written ||
      std::ranges::count(draft.allocations, CoreMemory::ub, &Allocation::memory) == 0)
    return false;
  const auto flatten_all = [&] {
    for (MicroOp& op : draft.code->ops) {
      if (draft.is_in_ub(op)) flatten(op, group.machine.model());
    }
  };
  round_by_adding(draft, group.machine.model());
  convert_dtypes(draft, group.machine.model());
  fold_reductions(draft, group.machine.model());
  split_transfers(draft, group);
  const bool has_gaps = lay_out_rows(draft, group, layout);
  stage_transfers(draft, group, layout);
  flatten_all();
  if (widen_gathered_bytes(draft, group.machine.model())) flatten_all();
  if (group.machine.model().target.needs_planes) fit_planes(draft, group.machine.model());
  return has_gaps;
}

}  // namespace tilelab::internal
