// Chooses where each buffer's rows lie. Buffers that elementwise work joins are a family with one layout, so that the
// work stays in phase. A family's rows are as long as its transfers' bursts allow, or as its last axis.
#include <algorithm>
#include <numeric>

#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

class RowPlanner {
 public:
  RowPlanner(TileDraft& draft, const Group& group, RowLayout layout)
      : ops_(draft.code->ops),
        allocations_(draft.allocations),
        group_(group),
        machine_(group.machine.model()),
        layout_(layout) {
    for (const Allocation& allocation : allocations_) {
      const int64_t elements = std::max<int64_t>(1, volume(allocation.shape));
      families_.push_back({.parent = static_cast<int>(families_.size()), .elements = elements, .length = elements});
    }
  }

  bool run() {
    for (const MicroOp& op : ops_) join_operands(op);
    const bool has_gaps = layout_ == RowLayout::on_blocks && cut_at_last_axes();
    for (const MicroOp& op : ops_) {
      if (is_real_transfer(op)) suit_transfer(op);
    }
    for (const MicroOp& op : ops_)
      for_each_view(op, [&](const View& view) { suit_view(view, op.opcode == Opcode::GATHER && &view == &op.a); });
    // Backwards, so that a copy's target has its phase before its source takes one from it.
    std::for_each(ops_.rbegin(), ops_.rend(), [&](const MicroOp& op) { match_phase(op); });

    for (MicroOp& op : ops_) for_each_view(op, [&](View& view) { view = rows_of(view.buffer).place(view).value(); });
    for (int buffer = 0; buffer < std::ssize(allocations_); ++buffer) {
      Allocation& allocation = allocations_[buffer];
      allocation.rows = rows_of(buffer);
      allocation.bytes = allocation.rows.bytes(allocation.shape, allocation.dtype);
    }
    return has_gaps;
  }

 private:
  struct Family {
    int parent = 0;
    int64_t elements = 1;
    int64_t length = 1;
    int64_t phase = 0;
    /// Whether the family's rows must start on blocks.
    bool keeps_phase = false;
    /// The size of the copy that `phase` is for.
    int64_t phase_weight = 0;
  };

  Family& family_of(int buffer) {
    while (families_[buffer].parent != buffer) buffer = families_[buffer].parent;
    return families_[buffer];
  }

  /// Accumulators and residents outlive their tile, so no class may give them a layout of its own.
  bool is_movable(int buffer) const { return allocations_[buffer].role == BufferRole::temporary; }

  bool is_whole(const View& view) const {
    return is_movable(view.buffer) && view.offset == 0 && view.is_dense() &&
           volume(view.shape) == volume(allocations_[view.buffer].shape);
  }

  Rows rows_of(int buffer) {
    const Family& family = family_of(buffer);
    if (family.length < family.elements)
      return Rows::on_blocks(family.length, family.phase, allocations_[buffer].dtype, machine_);
    return {family.elements, family.elements, family.phase};
  }

  void join_operands(const MicroOp& op) {
    const Form form = info(op.opcode).form;
    // A copy can repack rows on its way, for the price of a gather.
    const bool joins = is_elementwise(form) || (form == Form::copy && layout_ == RowLayout::on_blocks);
    if (!joins || !is_whole(op.dst)) return;
    for_each_source(op, [&](const View& source) {
      if (is_whole(source)) family_of(source.buffer).parent = family_of(op.dst.buffer).parent;
    });
  }

  /// Returns whether rows of `length` need gaps.
  bool cut_rows(int buffer, int64_t length) {
    Family& family = family_of(buffer);
    const bool needs_gaps =
        length < family.elements && length * size_of(allocations_[buffer].dtype) % machine_.block() != 0;
    if (needs_gaps || layout_ == RowLayout::on_blocks) family.length = std::gcd(family.length, length);
    return needs_gaps;
  }

  bool cut_at_last_axes() {
    bool has_gaps = false;
    for (int buffer = 0; buffer < std::ssize(allocations_); ++buffer) {
      if (is_movable(buffer)) has_gaps |= cut_rows(buffer, row_length(allocations_[buffer].shape));
    }
    return has_gaps;
  }

  void suit_transfer(const MicroOp& op) {
    const View& view = main_view(op);
    // Single elements are better staged than kept a block apart.
    const bool is_staged = is_indexed(op) && global_run(op, group_) < row_length(view.shape);
    if (is_whole(view) && !is_staged) cut_rows(view.buffer, global_run(op, group_));
    // Bursts that lie back to back in one row would share blocks, if the row were shifted.
    const bool has_pieces =
        group_.type_of(op.tensor).layout() == Layout::tile || global_run(op, group_) < family_of(view.buffer).length;
    if (op.opcode == Opcode::COPY_OUT || !is_whole(view) || has_pieces) family_of(view.buffer).keeps_phase = true;
  }

  /// A view that runs across rows, reads the bytes as another size or is a gather's table keeps its whole family dense.
  void suit_view(const View& view, bool is_table) {
    Family& family = family_of(view.buffer);
    const bool is_resized = size_of(view.dtype) != size_of(allocations_[view.buffer].dtype);
    if (is_table || is_resized || !is_movable(view.buffer) || !rows_of(view.buffer).place(view)) {
      family.length = family.elements;
      family.keeps_phase = true;
    }
  }

  /// Starts the rows of a pad's or a copy's source at the place in a block where they will land.
  void match_phase(const MicroOp& op) {
    const Form form = info(op.opcode).form;
    if ((form != Form::pad && form != Form::copy) || !machine_.target.loads_anywhere) return;
    Family& family = family_of(op.a.buffer);
    const int last = op.a.rank() - 1;
    const bool is_packed = layout_ == RowLayout::packed && family.length < family.elements;
    if (last < 0 || op.a.strides[last] != 1 || family.keeps_phase || is_packed ||
        &family == &family_of(op.dst.buffer) || volume(op.a.shape) <= family.phase_weight) {
      return;
    }
    const Rows target = rows_of(op.dst.buffer);
    const int64_t lands_at =
        (form == Form::pad ? op.dst.offset_of(op.at) : op.dst.offset) % target.length + target.phase;
    const int64_t lanes = machine_.block() / size_of(op.a.dtype);
    const int64_t old_phase = family.phase;
    family.phase = ((lands_at - op.a.offset % family.length) % lanes + lanes) % lanes;
    if (family.phase != 0 && !can_shift(family)) family.phase = old_phase;
    family.phase_weight = volume(op.a.shape);
  }

  /// A phase opens a gap after rows that had none, which a view across them couldn't skip.
  bool can_shift(const Family& family) {
    bool can = true;
    for (const MicroOp& op : ops_) {
      for_each_view(op, [&](const View& view) {
        can = can && (&family_of(view.buffer) != &family || rows_of(view.buffer).place(view));
      });
    }
    return can;
  }

  std::vector<MicroOp>& ops_;
  std::vector<Allocation>& allocations_;
  const Group& group_;
  const MachineModel& machine_;
  RowLayout layout_;
  std::vector<Family> families_;
};

}  // namespace

Rows Rows::on_blocks(int64_t length, int64_t phase, DType dtype, const MachineModel& machine) {
  return {length, round_up(phase + length, machine.block() / size_of(dtype)), phase};
}

int64_t Rows::bytes(const Shape& shape, DType dtype) const {
  return checked_multiply(std::max<int64_t>(0, volume(shape) / length - 1) * pitch + phase + length, size_of(dtype));
}

std::optional<View> Rows::place(View view) const {
  if (pitch == length) {
    view.offset += phase;
    return view;
  }
  int64_t first_column = view.offset % length;
  int64_t last_column = first_column;
  view.offset = view.offset / length * pitch + first_column + phase;
  for (int axis = 0; axis < view.rank(); ++axis) {
    int64_t& stride = view.strides[axis];
    if (stride % length == 0) {
      stride = stride / length * pitch;
    } else {
      (stride < 0 ? first_column : last_column) += (view.shape[axis] - 1) * stride;
    }
  }
  if (first_column < 0 || last_column >= length) return std::nullopt;
  return view;
}

int64_t row_length(const Shape& shape) {
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1) return shape[axis];
  }
  return 1;
}

int64_t global_run(const MicroOp& transfer, const Group& group) {
  const TensorType type = group.type_of(transfer.tensor);
  const Shape shape = is_indexed(transfer) ? IndexedPart(transfer).box.shape : transfer.box.shape;
  int64_t length = 1;
  for (int axis = shape.rank() - 1; axis >= (is_indexed(transfer) ? transfer.axis + 1 : 0); --axis) {
    length *= shape[axis];
    if (shape[axis] != type.padded_shape()[axis] || type.layout() == Layout::tile) break;
  }
  return length;
}

bool lay_out_rows(TileDraft& draft, const Group& group, RowLayout layout) {
  return RowPlanner(draft, group, layout).run();
}

}  // namespace tilelab::internal
