// Runs a kernel's operators on one tile, and adds the transfers.
#include "lowering/tile_expander.hpp"

#include <fmt/core.h>

#include <utility>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "support/arithmetic.hpp"
#include "support/locate.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

void TileExpander::expand(const Box& tile, TileCode& code) {
  draft_.start(code);
  code.origin = tile.origin;
  loaded_.clear();
  frame_ = {static_cast<int>(group_.stages.size()) - 1, tile, {0, 1, 2, 3, 4, 5, 6, 7}, 0};
  const Operation& root = *stage().operation;
  try {
    in_operator([&] {
      if (root.reduction) {
        expand_reduction(*root.reduction);
      } else {
        store_result(checked_result(root.expand(*this), tile.shape), tile, frame_.offset_map);
        code.body_begin = 0;
        code.body_end = static_cast<int>(code.ops.size());
      }
    });
  } catch (const Error& error) {
    throw Error(stage().where,
                fmt::format("the operator went wrong on the tile {}: {}", to_string(frame_.box), error.what()));
  }
  left_gaps_ |= apply_chip_rules(draft_, group_, layout_);
  assignment_.assign(draft_);
}

View TileExpander::allocate(const Shape& shape, DType dtype) { return draft_.allocate(shape, dtype); }

const Operand& TileExpander::operand(int input, const Box& box) const {
  if (input < 0 || input >= std::ssize(stage().operands))
    throw Error("", fmt::format("it has no tensor input {}.", input));
  const Operand& found = stage().operands[input];
  // This is what keeps slack out of every result.
  if (box.empty() || !box.within(found.type.shape())) {
    throw Error("", fmt::format("it asks for {} of an input of shape {}. A box must have elements, and lie inside.",
                                to_string(box), to_string(found.type.shape())));
  }
  return found;
}

OffsetMap TileExpander::offset_map_of(int input) const {
  OffsetMap offset_map = fixed_box;
  if (stage().operation->access.empty()) return offset_map;
  const Dims& axes = stage().operation->access[input].axes;
  for (int axis = 0; axis < axes.rank(); ++axis) {
    if (axes[axis] != Access::fixed) offset_map[axis] = frame_.offset_map[axes[axis]];
  }
  return offset_map;
}

View TileExpander::load(int input, const Box& box) {
  const Operand& source = operand(input, box);
  if (source.twin >= 0) input = source.twin;
  for (std::size_t index = frame_.first_load; index < loaded_.size(); ++index) {
    if (loaded_[index].input == input && loaded_[index].box == box) return loaded_[index].view;
  }
  View view;
  if (source.stage >= 0) {
    view = run_producer(source.stage, box, offset_map_of(input));
  } else {
    view = allocate(box.shape, source.type.dtype());
    load_into(view, input, box);
  }
  loaded_.push_back({input, box, view});
  return view;
}

void TileExpander::load_into(const View& dst, int input, const Box& box) {
  const Operand& source = operand(input, box);
  if (source.stage >= 0) throw Error("", "it calls `load_into` on an input whose `Access` says `one_box`.");
  if (dst.dtype != source.type.dtype()) throw Error("", "`load_into` needs a view of the input's dtype.");
  append({.opcode = Opcode::COPY_IN, .dst = dst, .tensor = source.tensor, .box = box}, offset_map_of(input));
}

View TileExpander::run_producer(int stage_index, const Box& box, const OffsetMap& offset_map) {
  const Frame consumer = std::exchange(frame_, {stage_index, box, offset_map, loaded_.size()});
  const View view = checked_result(stage().operation->expand(*this), box.shape);
  loaded_.erase(loaded_.begin() + static_cast<std::ptrdiff_t>(frame_.first_load), loaded_.end());
  frame_ = consumer;
  return view;
}

void TileExpander::emit(const MicroOp& op) {
  if (is_transfer(op.opcode)) throw Error("", "transfers are the framework's. Call `load`, or return the result.");
  append(op, fixed_box);
}

void TileExpander::check_view(const View& view) const {
  if (view.buffer >= std::ssize(draft_.allocations))
    throw Error("", "a view names a buffer that this tile didn't allocate.");
  if (const int64_t bytes = draft_.allocations[view.buffer].bytes; !fits_buffer(view, bytes)) {
    throw Error("", fmt::format("a view of {} at offset {} with strides {} leaves its buffer of {} bytes.",
                                to_string(view.shape), view.offset, to_string(view.strides), bytes));
  }
}

void TileExpander::append(const MicroOp& op, const OffsetMap& offset_map) {
  validate(op);
  for_each_view(op, [&](const View& view) { check_view(view); });
  draft_.append(op, offset_map);
  draft_.code->ops.back().source = frame_.stage;
}

/// Consumers and transfers get dense views, so that the cost of any strides is paid once, on the vector pipe.
View TileExpander::checked_result(const View& view, const Shape& shape) {
  const DType dtype = stage().operation->result.dtype();
  if (!view.exists() || view.shape != shape || view.dtype != dtype) {
    throw Error("", fmt::format("it must return a view of {}{}, not of {}{}.", to_string(dtype), to_string(shape),
                                to_string(view.dtype), to_string(view.shape)));
  }
  if (view.is_dense()) return view;
  const View dense = allocate(shape, dtype);
  copy(dense, view);
  return dense;
}

View TileExpander::allocate_lanes(const Reduction& reduction) {
  Shape shape = frame_.box.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = reduction.axes[axis] ? (*lanes_)[axis] : shape[axis];
  // The chip's pass leaves an accumulator where it is, so its rows are put on blocks here.
  Shape stored = shape;
  int last = shape.rank() - 1;
  while (last > 0 && shape[last] == 1) --last;
  if (layout_ == RowLayout::on_blocks)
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

void TileExpander::expand_reduction(const Reduction& reduction) {
  const Box& tile = frame_.box;
  const bool keeps_axes = partials_ || stage().operation->result.rank() == tile.rank();
  Shape kept = tile.shape;
  Box stored;
  OffsetMap offset_map = fixed_box;
  bool first_reduced = true;
  for (int axis = 0; axis < tile.rank(); ++axis) {
    const bool reduced = reduction.axes[axis];
    if (reduced) kept[axis] = 1;
    if (reduced && !keeps_axes) continue;
    if (!reduced) offset_map[stored.rank()] = static_cast<std::uint8_t>(axis);
    if (reduced && partials_ && std::exchange(first_reduced, false)) offset_map[stored.rank()] = part_entry;
    stored.origin.push_back(reduced ? 0 : tile.origin[axis]);
    stored.shape.push_back(kept[axis]);
  }

  const View accumulator = accumulate(reduction, kept);
  if (partials_) {
    append({.opcode = Opcode::COPY_OUT, .a = accumulator, .tensor = *partials_, .box = stored}, offset_map);
  } else {
    store_result(checked_result(reduction.finish(*this, accumulator), kept).reshaped(stored.shape), stored, offset_map);
  }
}

void TileExpander::store_result(const View& view, const Box& box, const OffsetMap& offset_map) {
  append({.opcode = Opcode::COPY_OUT, .a = view, .tensor = group_.result, .box = box}, offset_map);
  if (const auto& value = stage().operation->slack_value) store_slack(*value, box, offset_map);
}

/// A tile at the end of an axis also writes the slack beyond it, from one element that the transfer repeats. The chip
/// can't do that, so its pass gives such a store a real buffer.
void TileExpander::store_slack(Bits value, const Box& box, const OffsetMap& offset_map) {
  const TensorType& type = stage().operation->result;
  View filled;
  Box covered = box;
  for (int axis = box.rank() - 1; axis >= 0; --axis) {
    const int64_t end = type.shape()[axis];
    const int64_t padded_end = type.padded_shape()[axis];
    if (box.end(axis) != end || end == padded_end) continue;
    if (!filled.exists()) {
      filled = allocate({layout_block}, type.dtype());
      fill(filled, value);
    }
    const Box slack = covered.with(axis, end, padded_end);
    const View repeated = filled.slice(0, 0, 1).broadcast_to(slack.shape);
    append({.opcode = Opcode::COPY_OUT, .a = repeated, .tensor = group_.result, .box = slack}, offset_map);
    covered = covered.with(axis, box.origin[axis], padded_end);
  }
}

}  // namespace tilelab::internal
