// Expands a tile of a reduction. The accumulators of a kernel's last op persist from tile to tile. For a reduction
// inside the kernel, the tile holds whole rows.
#include <bit>
#include <tilelab/scalar.hpp>

#include "lowering/tile_expander.hpp"
#include "support/arithmetic.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {
namespace {

/// Kahan's sum of the tiles' totals: a second accumulator holds what the last addition rounded away, and joins the next
/// term.
Reduction compensated(const Reduction& plain) {
  const auto begin = [&plain](Tile& tile, const Views& accumulators) {
    plain.begin(tile, accumulators[0]);
    tile.fill(accumulators[1], 0);
  };
  const auto combine = [&plain](Tile& tile, const Views& accumulators, const View& terms) {
    using enum Opcode;
    const View& sum = accumulators[0];
    const View& lost = accumulators[1];
    plain.combine(tile, lost, terms);
    const View before = tile.allocate(sum.shape, sum.dtype);
    tile.copy(before, sum);
    tile.compute(ADD, sum, sum, lost);
    tile.compute(SUB, before, before, sum);
    tile.compute(ADD, lost, lost, before);
    // Once the sum is infinite, the compensation isn't finite either, and would turn the sum into NaN.
    const View is_finite = tile.allocate(sum.shape, DType::boolean);
    const View zero = tile.allocate({}, sum.dtype);
    tile.fill(zero, 0);
    tile.compute(ABS, before, lost);
    tile.compute_with_number(LESS, is_finite, before, Scalar::max().bits(arithmetic_dtype(sum.dtype)));
    tile.emit({.opcode = WHERE, .dst = lost, .a = lost, .b = zero.broadcast_to(sum.shape), .c = is_finite});
  };
  return {plain.axes, {plain.accumulator[0], plain.accumulator[0]}, begin, combine};
}

}  // namespace

/// With `pitch`, the rows are put on blocks: the chip's pass leaves an accumulator where it is.
Views TileExpander::begin_accumulators(const Reduction& reduction, const Shape& shape, BufferRole role, bool pitch) {
  int last = shape.rank() - 1;
  while (last > 0 && shape[last] == 1) --last;
  Views accumulators;
  for (const DType dtype : reduction.accumulator) {
    const Shape stored =
        pitch ? shape.with(last, round_up(shape[last], group_.machine.model().block() / size_of(dtype))) : shape;
    accumulators.push_back(draft_.allocate(stored, dtype, role).slice(Box::whole(shape)));
  }
  if (reduction.begin) reduction.begin(*this, accumulators);
  return accumulators;
}

View TileExpander::reduce_in_place(const Reduction& reduction) {
  const View terms = frame_.box.empty() ? View() : load(0, frame_.box);
  const Shape kept = kept_shape(frame_.box.shape, reduction.axes);
  const Views accumulators = begin_accumulators(reduction, kept, BufferRole::temporary);
  if (terms.exists()) reduction.combine(*this, accumulators, terms);
  return checked_result(reduction.finish(*this, accumulators), kept);
}

/// Emits a reduction's beginning and its body, and returns the views that hold the totals, in the shape `kept`.
Views TileExpander::accumulate(const Reduction& reduction, const Shape& kept) {
  const Box tile = frame_.box;
  Shape shape = kept;
  for (int axis = 0; lanes_ && axis < shape.rank(); ++axis)
    shape[axis] = reduction.axes[axis] ? (*lanes_)[axis] : shape[axis];
  Views accumulators =
      begin_accumulators(reduction, shape, BufferRole::accumulator, lanes_ && options_.layout == RowLayout::on_blocks);
  draft_.code->body_begin = draft_.size();
  store_other_results();
  if (!lanes_) {
    if (!tile.empty()) reduction.combine(*this, accumulators, load(reduction.input, tile));
    draft_.code->body_end = draft_.size();
    return accumulators;
  }
  const View terms = load(0, tile);
  const TileGrid parts(tile.shape, shape, {});
  for (int64_t position = 0; position < parts.tiles(); ++position) {
    const Box part = parts.box(parts.index(position));
    Views lanes;
    for (const View& accumulator : accumulators) lanes.push_back(accumulator.slice(Box::whole(part.shape)));
    reduction.combine(*this, lanes, terms.slice(part));
  }
  draft_.code->body_end = draft_.size();
  Views totals = begin_accumulators(reduction, kept, BufferRole::temporary);
  reduction.merge(*this, totals, accumulators);
  return totals;
}

/// Each accumulator has a tensor, in which the parts lie side by side on the first reduced axis.
TileExpander::MovingBox TileExpander::place_of_partials(AxisSet reduced) const {
  MovingBox place = frame_.through(IndexMap::identity(frame_.box.rank(), reduced), kept_shape(node().space(), reduced));
  place.map.axes[std::countr_zero(reduced.to_ulong())] = part_entry;
  return place;
}

void TileExpander::expand_reduction(const Reduction& reduction) {
  const Shape kept = kept_shape(frame_.box.shape, reduction.axes);
  const Views totals = compensates_ ? Views(accumulate(compensated(reduction), kept)[0]) : accumulate(reduction, kept);
  if (reduction.stores) return;
  if (!options_.partials) {
    const MovingBox place = frame_.through(*member().store, node().type.shape());
    return store_result(checked_result(reduction.finish(*this, totals), kept).reshaped(place.box.shape), place);
  }
  const MovingBox place = place_of_partials(reduction.axes);
  int tensor = *options_.partials;
  for (const View& total : totals)
    append({.opcode = Opcode::COPY_OUT, .a = total, .tensor = tensor++, .box = place.box}, place.offsets());
}

}  // namespace tilelab::internal
