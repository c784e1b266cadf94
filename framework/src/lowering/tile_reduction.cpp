// A tile's part in a reduction: of the kernel's last op, whose accumulator lives on from tile to tile, or of one inside
// the kernel, whose rows the tile holds whole.
#include <tilelab/scalar.hpp>
#include <utility>

#include "lowering/tile_expander.hpp"
#include "support/arithmetic.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {
namespace {

Shape kept_shape(Shape terms, AxisSet reduced) {
  for (int axis = 0; axis < terms.rank(); ++axis) terms[axis] = reduced[axis] ? 1 : terms[axis];
  return terms;
}

}  // namespace

View TileExpander::reduce_in_place(const Reduction& reduction, const MovingBox& result) {
  const Shape& space = stage().space();
  frame_.box = terms_of(result.box, space, reduction.axes);
  frame_.offset_map = fixed_box;
  const Dims axes = axes_before_reducing(result.box.rank(), space.rank(), reduction.axes);
  for (int axis = 0; axis < axes.rank(); ++axis) {
    if (!reduction.axes[axes[axis]]) frame_.offset_map[axes[axis]] = result.offset_map[axis];
  }
  const View terms = frame_.box.empty() ? View() : load(0, frame_.box);
  const View accumulator = allocate(kept_shape(frame_.box.shape, reduction.axes), reduction.accumulator);
  reduction.begin(*this, accumulator);
  if (terms.exists()) reduction.combine(*this, accumulator, terms);
  return checked_result(reduction.finish(*this, accumulator), accumulator.shape).reshaped(result.box.shape);
}

View TileExpander::allocate_lanes(const Reduction& reduction) {
  Shape shape = frame_.box.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = reduction.axes[axis] ? (*lanes_)[axis] : shape[axis];
  // The chip's pass leaves an accumulator where it is, so its rows are put on blocks here.
  Shape stored = shape;
  int last = shape.rank() - 1;
  while (last > 0 && shape[last] == 1) --last;
  if (options_.layout == RowLayout::on_blocks)
    stored[last] = round_up(shape[last], group_.machine.model().block() / size_of(reduction.accumulator));
  return draft_.allocate(stored, reduction.accumulator, BufferRole::accumulator).slice(Box::whole(shape));
}

/// Emits a reduction's beginning and its body, and returns what then holds the totals, in the shape `kept`.
View TileExpander::accumulate(const Reduction& reduction, const Shape& kept) {
  const Box tile = frame_.box;
  const View accumulator =
      lanes_ ? allocate_lanes(reduction) : draft_.allocate(kept, reduction.accumulator, BufferRole::accumulator);
  reduction.begin(*this, accumulator);
  draft_.code->body_begin = draft_.size();
  store_other_results();
  if (!lanes_) {
    if (!tile.empty()) reduction.combine(*this, accumulator, load(0, tile));
    draft_.code->body_end = draft_.size();
    return accumulator;
  }
  const View terms = load(0, tile);
  const TileGrid parts(tile.shape, accumulator.shape, {});
  for (int64_t position = 0; position < parts.tiles(); ++position) {
    const Box part = parts.box(parts.index(position));
    reduction.combine(*this, accumulator.slice(Box::whole(part.shape)), terms.slice(part));
  }
  draft_.code->body_end = draft_.size();
  const View totals = allocate(kept, reduction.accumulator);
  reduction.begin(*this, totals);
  reduction.merge(*this, totals, accumulator);
  return totals;
}

/// Kahan's sum of the tiles' totals: `lost` holds what the last addition rounded away, and joins the next term.
View TileExpander::accumulate_with_compensation(const Reduction& reduction, const Shape& kept) {
  using enum Opcode;
  const DType dtype = reduction.accumulator;
  const View sum = draft_.allocate(kept, dtype, BufferRole::accumulator);
  const View lost = draft_.allocate(kept, dtype, BufferRole::accumulator);
  reduction.begin(*this, sum);
  fill(lost, 0);
  draft_.code->body_begin = draft_.size();
  store_other_results();
  reduction.combine(*this, lost, load(0, frame_.box));
  const View before = allocate(kept, dtype);
  copy(before, sum);
  compute(ADD, sum, sum, lost);
  compute(SUB, before, before, sum);
  compute(ADD, lost, lost, before);
  // Once the sum is infinite, what was lost is too, and would turn it into NaN.
  const View is_finite = allocate(kept, DType::boolean);
  const View zero = allocate({}, dtype);
  fill(zero, 0);
  compute(ABS, before, lost);
  compute_with_number(LESS, is_finite, before, Scalar::max().bits(arithmetic_dtype(dtype)));
  emit({.opcode = WHERE, .dst = lost, .a = lost, .b = zero.broadcast_to(kept), .c = is_finite});
  draft_.code->body_end = draft_.size();
  return sum;
}

void TileExpander::expand_reduction(const Reduction& reduction) {
  const Box tile = frame_.box;
  const Shape kept = kept_shape(tile.shape, reduction.axes);
  const std::optional<int> partials = options_.partials;
  MovingBox stored;
  bool is_first_reduced = true;
  for (const int64_t over :
       axes_before_reducing(partials ? tile.rank() : stage().operation->result.rank(), tile.rank(), reduction.axes)) {
    const auto axis = static_cast<int>(over);
    AxisOffset& offset = stored.offset_map[stored.box.rank()];
    if (!reduction.axes[axis]) offset = frame_.offset_map[axis];
    if (reduction.axes[axis] && partials && std::exchange(is_first_reduced, false)) offset.entry = part_entry;
    stored.box.origin.push_back(reduction.axes[axis] ? 0 : tile.origin[axis]);
    stored.box.shape.push_back(kept[axis]);
  }

  const View totals = compensates_ ? accumulate_with_compensation(reduction, kept) : accumulate(reduction, kept);
  if (partials)
    return append({.opcode = Opcode::COPY_OUT, .a = totals, .tensor = *partials, .box = stored.box}, stored.offset_map);
  store_result(checked_result(reduction.finish(*this, totals), kept).reshaped(stored.box.shape), stored);
}

}  // namespace tilelab::internal
