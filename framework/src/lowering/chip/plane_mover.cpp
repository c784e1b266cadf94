// Fills and copies in the cheapest way available: in phase, picked, transposed, gathered, or element by element on the
// scalar unit.
#include "lowering/chip/plane_mover.hpp"

#include <tilelab/scalar.hpp>

#include "isa/counting.hpp"
#include "isa/operands.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// Up to this many elements, a move on the scalar unit is quicker than building a table of indices.
constexpr int64_t few_elements = 64;

void swap_axes(MicroOp& op, int one, int other) {
  for_each_view(op, [&](View& view) {
    std::swap(view.shape[one], view.shape[other]);
    std::swap(view.strides[one], view.strides[other]);
  });
}

/// Treats 64-bit elements as pairs of 32-bit elements, the widest that the vector unit moves.
MicroOp in_halves(MicroOp op) {
  op = with_joined_axes(op);
  const bool has_like_halves = !op.number || op.number.value_or(0) >> 32 == (op.number.value_or(0) & UINT32_MAX);
  if (size_of(op.dst.dtype) <= 4 || op.dst.rank() == max_rank || !has_like_halves) return op;
  for_each_view(op, [](View& view) {
    view = {view.buffer, DType::int32, 2 * view.offset, view.shape, view.strides};
    for (int axis = 0; axis < view.rank(); ++axis) view.strides[axis] *= 2;
    view.shape.push_back(2);
    view.strides.push_back(1);
  });
  if (op.number) op.number = op.number.value_or(0) >> 32;
  return with_joined_axes(op);
}

/// The view with `before` more elements at the start of each row, and `after` more at the end.
View widened(const View& view, int64_t before, int64_t after) {
  const int last = view.rank() - 1;
  return view.slice(last, -before, before + view.shape[last] + after);
}

/// The least and the greatest offset in the view.
std::pair<int64_t, int64_t> reach_of(const View& view) {
  std::pair reach(view.offset, view.offset);
  for (int axis = 0; axis < view.rank(); ++axis)
    (view.strides[axis] < 0 ? reach.first : reach.second) += (view.shape[axis] - 1) * view.strides[axis];
  return reach;
}

View row_of(const View& view, int64_t length) { return View::dense(view.buffer, view.dtype, {1, length}); }

}  // namespace

MicroOp with_joined_axes(MicroOp op) {
  std::vector<int> axes;
  for (int axis = 0; axis < op.dst.rank(); ++axis) {
    if (op.dst.strides[axis] < 0) for_each_view(op, [&](View& view) { view = view.reversed(axis); });
    if (op.dst.shape[axis] > 1) axes.push_back(axis);
  }
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return op.dst.strides[axis]; });
  std::vector<bool> joins(axes.size(), true);
  for_each_view(op, [&](const View& view) {
    for (std::size_t at = 1; at < axes.size(); ++at)
      joins[at] = joins[at] && view.strides[axes[at - 1]] == view.strides[axes[at]] * view.shape[axes[at]];
  });
  const bool has_lanes = !axes.empty() && op.dst.strides[axes.back()] == 1;
  for_each_view(op, [&](View& view) {
    View joined{view.buffer, view.dtype, view.offset};
    const auto add_axis = [&](int64_t extent, int64_t stride) {
      joined.shape.push_back(extent);
      joined.strides.push_back(stride);
    };
    if (std::ranges::count(joins, false) == 0 && (has_lanes || axes.empty())) add_axis(1, 0);
    for (std::size_t at = 0; at < axes.size(); ++at) {
      if (at == 0 || !joins[at]) add_axis(1, 0);
      joined.shape[joined.rank() - 1] *= view.shape[axes[at]];
      joined.strides[joined.rank() - 1] = view.strides[axes[at]];
    }
    if (!has_lanes && joined.rank() < max_rank) add_axis(1, 1);
    view = joined;
  });
  return op;
}

View PlaneMover::allocate(const Shape& shape, DType dtype, int64_t pitch, int64_t phase) {
  Rows rows = Rows::on_blocks(shape[shape.rank() - 1], phase, dtype, machine_);
  rows.pitch = std::max(rows.pitch, pitch);
  View view = draft_.allocate(shape, dtype);
  draft_.allocations[view.buffer].rows = rows;
  draft_.allocations[view.buffer].bytes = rows.bytes(shape, dtype);
  view.offset = phase;
  view.strides = dense_strides(shape.with(shape.rank() - 1, rows.pitch));
  return view;
}

bool PlaneMover::owns_row_ends(const View& view) const {
  const auto& [dtype, shape, bytes, role, rows, memory] = draft_.allocations[view.buffer];
  const int last = view.rank() - 1;
  const int64_t end = view.offset + view.shape[last];
  if (end % lanes_of(view) == 0) return true;
  if (volume(view.shape) == view.shape[last] && end * size_of(view.dtype) >= bytes) return true;
  bool ends_rows = size_of(dtype) == size_of(view.dtype) && rows.pitch % lanes_of(view) == 0 &&
                   view.offset % rows.pitch + view.shape[last] >= rows.phase + rows.length;
  for (int axis = 0; axis < last; ++axis)
    ends_rows = ends_rows && (view.shape[axis] == 1 || view.strides[axis] % rows.pitch == 0);
  return ends_rows;
}

bool PlaneMover::beats_gathering(const std::optional<Planes>& planes, const View& view) {
  constexpr int64_t instructions_of_a_gather = 8;
  constexpr int64_t elements_an_instruction = 128;
  return planes && planes->reading != Reading::scalar &&
         planes->instructions <= instructions_of_a_gather + volume(view.shape) / elements_an_instruction;
}

void PlaneMover::put(MicroOp op) {
  // Any outer axis of a move may be the plane's rows.
  for (int axis = 0; only_moves(info(op.opcode).form) && axis < op.dst.rank() - 2; ++axis) {
    MicroOp other = op;
    swap_axes(other, axis, op.dst.rank() - 2);
    const Planes own = planes_of(machine_, op).value();
    const Planes others = planes_of(machine_, other).value();
    if (others.reading == own.reading && others.instructions < own.instructions) op = other;
  }
  if (op.dst.exists()) contents_[op.dst.buffer].reset();
  op.source = member_;
  draft_.append(op);
}

std::optional<Bits> PlaneMover::constant_in(const View& view) const {
  const auto found = contents_.find(view.buffer);
  const bool has_its_size = size_of(draft_.allocations[view.buffer].dtype) == size_of(view.dtype);
  return found != contents_.end() && has_its_size ? found->second : std::nullopt;
}

/// Whether the rows are even, and no two share a block.
bool PlaneMover::has_separate_rows(const View& view) const {
  const int rows = view.rank() - 2;
  return has_even_rows(machine_, view) &&
         (view.shape[rows] == 1 || view.offset % lanes_of(view) + view.shape[rows + 1] <= view.strides[rows]);
}

void PlaneMover::fill(const View& dst, Bits value) {
  const MicroOp op = in_halves({.opcode = Opcode::VEC_DUP, .dst = dst, .number = value});
  has_separate_rows(op.dst) ? move_in_phase(op) : put(op);
  const Allocation& allocation = draft_.allocations[dst.buffer];
  if (allocation.role == BufferRole::temporary && size_of(allocation.dtype) == size_of(dst.dtype) &&
      volume(dst.shape) == volume(allocation.shape))
    contents_[dst.buffer] = value;
}

void PlaneMover::copy(const View& dst, const View& source) {
  if (const std::optional<Bits> value = constant_in(source)) return fill(dst, *value);
  const MicroOp op = in_halves({.opcode = Opcode::COPY, .dst = dst, .a = source});
  const int64_t phase = op.dst.offset % lanes_of(op.dst);
  const bool is_even = has_separate_rows(op.dst);
  const bool is_in_phase = has_even_rows(machine_, op.a) && op.a.offset % lanes_of(op.a) == phase;
  const bool spreads = op.a.strides[op.a.rank() - 1] == 0 &&
                       beats_gathering(planes_of(machine_, {op.opcode, widened(op.dst, phase, 0), op.a}), op.dst);
  // Within one buffer, the start of a widened row could overwrite what the row's end has yet to read.
  if (is_even && (is_in_phase || spreads) && (phase == 0 || dst.buffer != source.buffer)) return move_in_phase(op);
  if (is_even && (pick(op) || transpose(op))) return;
  const int size = size_of(op.dst.dtype);
  const bool gathers = (size == 2 || size == 4) && (is_even || op.dst.is_dense()) && volume(dst.shape) > few_elements;
  gathers ? gather(op.dst, op.a) : put(op);
}

/// A row that starts inside a block is written from the block's start, and what stood there is put back.
void PlaneMover::move_in_phase(MicroOp op) {
  const int last = op.dst.rank() - 1;
  const int64_t phase = op.dst.offset % lanes_of(op.dst);
  if (phase > 0 && volume(op.dst.shape) < few_elements / 4) return put(op);
  const View head = op.dst.slice(last, -phase, phase);
  const bool keeps_head =
      phase > 0 && (contents_.contains(head.buffer) || draft_.allocations[head.buffer].role != BufferRole::temporary);
  MicroOp restore{.opcode = Opcode::VEC_DUP, .dst = head, .number = constant_in(head)};
  if (keeps_head && !restore.number) {
    restore = {Opcode::COPY, head, allocate(head.shape, head.dtype)};
    put({Opcode::COPY, restore.a, head});
  }
  // More instructions can move whole blocks than parts of a block.
  const int64_t end = op.dst.offset + op.dst.shape[last];
  const int64_t rest = owns_row_ends(op.dst) ? round_up(end, lanes_of(op.dst)) - end : 0;
  for_each_view(op, [&](View& view) { view = widened(view, phase, rest); });
  put(op);
  if (keeps_head) put(restore);
}

/// Returns false, and adds nothing, unless a pattern picks the source. Its rows are taken in whole blocks.
bool PlaneMover::pick(const MicroOp& op) {
  const int64_t length = op.dst.shape[op.dst.rank() - 1];
  const int64_t rest = round_up(length, lanes_of(op.dst)) - length;
  MicroOp whole{Opcode::COPY, widened(op.dst, 0, rest), widened(op.a, 0, rest)};
  const auto picks = [&] {
    const std::optional<Planes> planes = planes_of(machine_, whole);
    return beats_gathering(planes, op.dst) && planes.value().reading == Reading::picked;
  };
  const bool is_direct = picks() && owns_row_ends(op.dst) && op.dst.buffer != op.a.buffer;
  if (!is_direct) whole.dst = View::dense(op.dst.buffer, op.dst.dtype, whole.dst.shape);
  if (!picks()) return false;
  Allocation& source = draft_.allocations[op.a.buffer];
  if (const int64_t bytes = (reach_of(whole.a).second + 1) * size_of(op.a.dtype); bytes > source.bytes) {
    if (source.role != BufferRole::temporary) return false;
    source.bytes = bytes;
  }
  if (!is_direct) whole.dst = allocate(whole.dst.shape, op.dst.dtype);
  put(whole);
  if (!is_direct) copy(op.dst, widened(whole.dst, 0, -rest));
  return true;
}

/// Returns false, and adds nothing, unless the source is a transposed plane.
bool PlaneMover::transpose(const MicroOp& op) {
  const int rows = op.dst.rank() - 2;
  const auto axis = static_cast<int>(std::ranges::find(op.a.strides, 1) - op.a.strides.begin());
  if (axis > rows || op.dst.shape[axis] == 1) return false;
  MicroOp turn = op;
  swap_axes(turn, axis, rows);
  const View result = turn.dst;
  const auto turns = [&] {
    const std::optional<Planes> planes = planes_of(machine_, turn);
    return beats_gathering(planes, result) && planes.value().reading == Reading::transposed;
  };
  if (!turns() || !owns_row_ends(result) || result.buffer == op.a.buffer) {
    turn.dst = allocate(result.shape, result.dtype, round_up(result.shape[rows + 1], transpose_side(result.dtype)));
    if (!turns()) return false;
  }
  put(turn);
  if (turn.dst != result) copy(result, turn.dst);
  return true;
}

/// One gather fills all rows, with the gaps between them.
void PlaneMover::gather(const View& dst, const View& source) {
  const int last = dst.rank() - 1;
  const int64_t lanes = lanes_of(dst);
  const int64_t phase = dst.offset % lanes;
  View places = allocate(dst.is_dense() ? Shape{volume(dst.shape)} : dst.shape, dst.dtype, 0, phase);
  if (dst.is_dense()) places = places.reshaped(dst.shape);
  const int64_t span = reach_of(places).second + 1;

  // The indices of the gaps may be any that lie inside the buffer.
  const int64_t gap = dst.is_dense() ? 0 : places.strides[last - 1] - phase - dst.shape[last];
  const auto [least, greatest] = reach_of(widened(source, phase, gap));
  const int64_t capacity = round_up(ceil_div(draft_.allocations[source.buffer].bytes, size_of(source.dtype)), lanes);
  const int64_t from = std::max<int64_t>(0, least) / lanes * lanes;
  const View window{source.buffer, source.dtype, from, {std::min(greatest + 1, capacity) - from}, {1}};
  const View table = index_table(places, source, from);
  if (least < 0) put({.opcode = Opcode::MAXIMUM, .dst = table, .a = table, .number = 0});
  if (greatest >= capacity) put({.opcode = Opcode::MINIMUM, .dst = table, .a = table, .number = window.shape[0] - 1});

  const bool is_direct = phase == 0 && dst.buffer != source.buffer &&
                         (dst.is_dense() || (dst.strides == places.strides && owns_row_ends(dst)));
  View gathered = row_of(is_direct ? dst : places, span);
  if (is_direct) gathered.offset = dst.offset;
  put({Opcode::GATHER, gathered, window, table});
  if (!is_direct) copy(dst, places);
}

/// For each element of the buffer of `places`, the offset of its source from `first_index`. The table starts as a count
/// of the places. Each axis on which the source jumps adds a term, found by dividing the count by the axis's stride.
View PlaneMover::index_table(const View& places, const View& source, int64_t first_index) {
  const int last = places.rank() - 1;
  const Shape shape = {1, reach_of(places).second + 1};
  const auto with_number = [&](Opcode opcode, const View& dst, const View& a, Bits number) {
    put({.opcode = opcode, .dst = dst, .a = a, .number = number});
  };
  const int64_t step = source.strides[last];
  const int64_t start = source.offset - first_index - step * places.offset;
  // Dense rows begin at the phase, and others at the block before it.
  const int64_t first_place = places.is_dense() ? -places.offset : 0;
  std::vector<std::pair<int64_t, int64_t>> jumps;
  for (int axis = 0; axis < last; ++axis) {
    const int64_t inner = places.strides[axis] / places.strides[axis + 1];
    const int64_t jump = source.strides[axis] - source.strides[axis + 1] * inner;
    if (places.shape[axis] > 1 && jump != 0) jumps.emplace_back(places.strides[axis], jump);
  }

  const View table = allocate(shape, DType::int32);
  const int64_t first = jumps.empty() && step == 1 ? start : first_place;
  count_up(table, first, [&](const MicroOp& op) { put(op); });
  View middles;
  if (!jumps.empty()) {
    // The middle of each place is far enough from a multiple of any stride for fp32 to divide it rightly.
    middles = allocate(shape, DType::fp32);
    put({Opcode::CAST, middles, table});
    with_number(Opcode::ADD, middles, middles, Scalar(0.5).bits(DType::fp32));
  }
  if (step != 1) with_number(Opcode::MUL, table, table, int32_bits(step));
  if (start != step * first) with_number(Opcode::ADD, table, table, int32_bits(start - step * first));
  for (const auto& [stride, jump] : jumps) {
    const View quotients = allocate(shape, DType::fp32);
    const View counts = allocate(shape, DType::int32);
    with_number(Opcode::MUL, quotients, middles, Scalar(1 / real(stride)).bits(DType::fp32));
    put({Opcode::CAST, counts, quotients});
    with_number(Opcode::MUL, counts, counts, int32_bits(jump));
    put({Opcode::ADD, table, table, counts});
  }
  return table;
}

}  // namespace tilelab::internal
