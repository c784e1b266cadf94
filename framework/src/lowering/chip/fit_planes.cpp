// Rewrites a tile's vector work for a target that needs planes. An operand that isn't a plane is copied into a plane,
// and a comparison's mask of bits becomes bytes only if something other than a selection reads it.
#include <numeric>
#include <set>
#include <tilelab/scalar.hpp>

#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "lowering/chip/plane_mover.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

bool is_commutative(Opcode opcode) {
  return opcode == Opcode::ADD || opcode == Opcode::MUL || opcode == Opcode::MAXIMUM || opcode == Opcode::MINIMUM;
}

/// The view with its broadcast axes cut to length 1.
View without_repeats(View view) {
  for (int axis = 0; axis < view.rank(); ++axis) view.shape[axis] = view.strides[axis] == 0 ? 1 : view.shape[axis];
  return view;
}

class PlaneFitter {
 public:
  PlaneFitter(TileDraft& draft, const MachineModel& machine)
      : draft_(draft), machine_(machine), mover_(draft, machine) {}

  void replace(const MicroOp& op, const OffsetMap& offset_map) {
    mover_.work_for(op.source);
    std::erase_if(masks_, [&](const auto& mask) { return mask.first.buffer == op.dst.buffer; });
    const Form form = info(op.opcode).form;
    if (is_transfer(op.opcode)) {
      mover_.put(op);
      draft_.code->offset_maps.back() = offset_map;
    } else if (only_moves(form)) {
      if (op.number) mover_.fill(op.dst, op.number.value_or(0));
      if (op.a.exists()) mover_.copy(form == Form::pad ? op.dst.slice({op.at, op.a.shape}) : op.dst, op.a);
    } else if (form == Form::row_reduce) {
      reduce(op);
    } else if (form == Form::gather) {
      gather(op);
    } else if (is_elementwise(form)) {
      compute(op);
    } else {
      mover_.put(form == Form::iota ? with_joined_axes(op) : op);
    }
  }

  void end_part() {
    masks_.clear();
    mover_.forget_contents();
  }

 private:
  View copied(const View& view, int64_t pitch = 0) {
    const View plane = mover_.allocate(view.shape, view.dtype, pitch);
    mover_.copy(plane, view);
    return plane;
  }

  View packed(const View& view) {
    const View dense = draft_.allocate(view.shape, view.dtype);
    mover_.copy(dense, view);
    return dense;
  }

  /// Runs the micro-op into a new buffer if `needs_room`, and copies from there.
  void put_through(MicroOp op, bool needs_room) {
    const View result = op.dst;
    if (needs_room) op.dst = mover_.allocate(result.shape, result.dtype);
    if (is_elementwise(info(op.opcode).form)) fit_sources(op);
    mover_.put(op);
    if (needs_room) mover_.copy(result, op.dst);
  }

  void reduce(MicroOp op) {
    const int last = op.a.rank() - 1;
    const int64_t length = op.a.shape[last];
    const int64_t step = op.a.strides[last];
    MicroOp rows = with_joined_axes({op.opcode, op.dst, op.a.slice(last, 0, 1)});
    for_each_view(rows, [](View& view) {
      if (view.shape[view.rank() - 1] == 1) return;
      view.shape.push_back(1);
      view.strides.push_back(1);
    });
    op.dst = rows.dst;
    op.a = rows.a;
    op.a.shape[op.a.rank() - 1] = length;
    op.a.strides[op.a.rank() - 1] = step;
    if (!has_rows_on_blocks(machine_, op.a)) op.a = copied(op.a);
    const bool can_write = planes_of(machine_, op).has_value();
    if (can_write && !has_rows_on_blocks(machine_, op.dst)) {
      // The terms of a column count as having a whole number of its blocks.
      const int axis = op.a.rank() - 2;
      const int64_t extent = op.a.shape[axis];
      const int size = size_of(op.a.dtype);
      draft_.allocations[op.a.buffer].bytes +=
          (round_up(extent, machine_.block() / size) - extent) * op.a.strides[axis] * size;
    }
    put_through(op, !can_write);
  }

  /// Gathers with all indices in one row.
  void gather(MicroOp op) {
    const auto is_row = [&](const View& view) { return view.is_dense() && is_on_block(view); };
    const View result = op.dst;
    const Shape row = {1, volume(result.shape)};
    op.a = (is_row(op.a) ? op.a : packed(op.a)).reshaped({1, volume(op.a.shape)});
    op.b = (is_row(op.b) ? op.b : packed(op.b)).reshaped(row);
    const View gathered = is_row(result) ? result : draft_.allocate(result.shape, result.dtype);
    op.dst = gathered.reshaped(row);
    mover_.put(op);
    if (gathered != result) mover_.copy(result, gathered);
  }

  bool is_on_block(const View& view) const { return view.offset * size_of(view.dtype) % machine_.block() == 0; }

  void compute(MicroOp op) {
    op = with_joined_axes(op);
    if (op.dst.is_dense() && !has_even_rows(machine_, op.dst)) {
      // Packed rows run as one long row.
      for_each_source(op, [&](View& view) { view = view.is_dense() || is_one_element(view) ? view : packed(view); });
      op = with_joined_axes(op);
    }
    if (info(op.opcode).form == Form::compare) return compare(op);
    if (op.c.exists()) op.c = mask_of(op.c);
    // A selection among several rows takes whole bytes of its mask.
    put_through(op, !has_rows_on_blocks(machine_, op.dst) || (op.c.exists() && !mover_.owns_row_ends(op.dst)));
  }

  void fit_sources(MicroOp& op) {
    const int rows = op.dst.rank() - 2;
    const auto repeats = [&](const View& view) { return volume(without_repeats(view).shape) < volume(view.shape); };
    if (op.b.exists() && is_commutative(op.opcode) && repeats(op.a) && !repeats(op.b)) std::swap(op.a, op.b);
    if (op.number && !takes_number(op)) {
      op.b = mover_.allocate(op.a.shape, op.a.dtype);
      mover_.fill(op.b, Scalar(to_number(op.number.value_or(0), number_dtype(op))).bits(op.a.dtype));
      op.number.reset();
    }
    const bool needs_one_pitch = op.opcode == Opcode::WHERE && op.dst.shape[rows] > 1;
    const int64_t pitch = needs_one_pitch ? op.dst.strides[rows] : 0;
    const auto suits = [&](const View& view) {
      return has_rows_on_blocks(machine_, view) && (op.dst.shape[rows] <= 2 || view.strides[rows] > 0) &&
             (!needs_one_pitch || view.strides[rows] == pitch);
    };
    if (!suits(op.a)) op.a = copied(op.a, pitch);
    if (!op.b.exists() || suits(op.b)) return;
    const std::optional<Planes> planes = planes_of(machine_, op);
    if (planes && planes->looped_axes == rows) return;
    const bool is_one_a_row = planes && planes->reading == Reading::element;
    if (is_one_a_row && PlaneMover::beats_gathering(planes, op.dst)) return;
    if (is_one_a_row && is_float(op.b.dtype) && info(op.opcode).form == Form::binary) {
      const View elements = op.b;
      op.b = column_of(elements);
      if (PlaneMover::beats_gathering(planes_of(machine_, op), op.dst)) return;
      op.b = elements;
    }
    op.b = copied(op.b, pitch);
  }

  /// A view that repeats one element along each row, with those elements side by side.
  View column_of(const View& view) {
    const int last = view.rank() - 1;
    const auto outer = [&](const Dims& dims) { return Dims(std::span(dims.begin(), last)); };
    View column = copied({view.buffer, view.dtype, view.offset, outer(view.shape), outer(view.strides)});
    column.shape.push_back(view.shape[last]);
    column.strides.push_back(0);
    return column;
  }

  View compared(MicroOp op) {
    op.dst = mover_.allocate(op.dst.shape, DType::boolean);
    put_through(op, false);
    return op.dst;
  }

  void compare(const MicroOp& op) {
    const View mask = compared(op);
    const View ones = mover_.allocate(mask.shape, DType::fp16);
    const View zeros = mover_.allocate(mask.shape, DType::fp16);
    mover_.fill(ones, Scalar(1).bits(DType::fp16));
    mover_.fill(zeros, 0);
    mover_.put({.opcode = Opcode::WHERE, .dst = ones, .a = ones, .b = zeros, .c = mask});
    View bytes = op.dst;
    bytes.dtype = DType::uint8;
    compute({Opcode::CAST, bytes, ones});
    masks_.emplace_back(op.dst, mask);
  }

  View mask_of(const View& bytes) {
    const auto known = std::ranges::find(masks_, bytes, &decltype(masks_)::value_type::first);
    if (known != masks_.end()) return known->second;
    const View distinct = without_repeats(bytes);
    const bool is_column = distinct.shape[bytes.rank() - 1] == 1 && distinct.is_dense();
    const View values =
        is_column ? draft_.allocate(distinct.shape, DType::fp16) : mover_.allocate(distinct.shape, DType::fp16);
    compute({Opcode::CAST, values, distinct});
    return compared({.opcode = Opcode::GREATER, .dst = bytes, .a = values.broadcast_to(bytes.shape), .number = 0});
  }

  TileDraft& draft_;
  const MachineModel& machine_;
  PlaneMover mover_;
  /// Views of bools, each with the mask that has its bits.
  std::vector<std::pair<View, View>> masks_;
};

/// Loads first and stores last, so that each buffer passes through the pipes once in a tile.
void order_by_pipe(TileCode& code) {
  std::set<int> computed;
  for (const MicroOp& op : code.ops) computed.insert(is_transfer(op.opcode) ? -1 : op.dst.buffer);
  const auto turn_of = [&](int index) {
    const MicroOp& op = code.ops[index];
    if (!is_real_transfer(op)) return 1;
    return op.opcode == Opcode::COPY_OUT ? 2 : is_indexed(op) && computed.contains(op.b.buffer) ? 1 : 0;
  };
  std::vector<int> order(code.ops.size());
  std::iota(order.begin(), order.end(), 0);
  const std::array ends = {0, code.prologue_end, code.body_begin, code.body_end, static_cast<int>(order.size())};
  for (std::size_t part = 1; part < ends.size(); ++part)
    std::ranges::stable_sort(order.begin() + ends[part - 1], order.begin() + ends[part], {}, turn_of);
  const TileCode given = code;
  for (std::size_t place = 0; place < order.size(); ++place) {
    code.ops[place] = given.ops[order[place]];
    code.offset_maps[place] = given.offset_maps[order[place]];
  }
}

void drop_unread_work(TileDraft& draft) {
  std::vector<bool> is_read(draft.allocations.size());
  std::vector<bool> is_kept;  // From the last micro-op of the UB to the first.
  for (std::size_t index = draft.code->ops.size(); index-- > 0;) {
    const MicroOp& op = draft.code->ops[index];
    const bool is_needed = !draft.is_in_ub(op) || is_transfer(op.opcode) || is_read[op.dst.buffer] ||
                           draft.allocations[op.dst.buffer].role != BufferRole::temporary;
    if (draft.is_in_ub(op)) is_kept.push_back(is_needed);
    if (is_needed) for_each_source(op, [&](const View& view) { is_read[view.buffer] = true; });
  }
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) {
    if (is_kept.back()) draft.append(op, offset_map);
    is_kept.pop_back();
  });
}

}  // namespace

void fit_planes(TileDraft& draft, const MachineModel& machine) {
  // Beside a cube core, a load may need what a store of the same tile left in the workspace.
  if (std::ranges::all_of(draft.code->ops, [&](const MicroOp& op) { return draft.is_in_ub(op); }))
    order_by_pipe(*draft.code);
  PlaneFitter fitter(draft, machine);
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) { fitter.replace(op, offset_map); },
                [&] { fitter.end_part(); });
  drop_unread_work(draft);
}

}  // namespace tilelab::internal
