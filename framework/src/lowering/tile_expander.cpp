// The calls that operators make on a tile, and the stores of its results. Reductions are in tile_reduction.cpp.
#include "lowering/tile_expander.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "support/locate.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// That of the stepped range in which `box` lies on `axis`, if there is one.
int64_t step_within(const Operation& operation, const Box& box, int axis) {
  if (operation.cuts.empty()) return 1;
  for (const auto& [from, to, step] : operation.cuts[axis].stepped) {
    if (from <= box.origin[axis] && box.end(axis) <= to) return step;
  }
  return 1;
}

}  // namespace

TileExpander::TileExpander(const Tiling& tiling, std::vector<LogicalBuffer> buffers)
    : group_(tiling.group()),
      options_(tiling.options()),
      lanes_(tiling.lanes()),
      compensates_(tiling.compensates()),
      assignment_(std::move(buffers)) {
  for (int axis = 0; axis < tiling.grid().counts().rank(); ++axis) moving_[axis] = tiling.grid().counts()[axis] > 1;
}

void TileExpander::expand(const Box& tile, TileCode& code) {
  draft_.start(code);
  code.origin = tile.origin;
  loads_ = 0;
  frame_ = {{tile}, static_cast<int>(group_.stages.size()) - 1};
  // An axis with one tile counts as fixed, so that a whole row is the same box however it is reached.
  for (int axis = 0; axis < tile.rank(); ++axis) {
    if (moving_[axis]) frame_.offset_map[axis].entry = static_cast<std::uint8_t>(axis);
  }
  const Operation& root = *stage().operation;
  try {
    in_operator([&] {
      load_residents();
      code.prologue_end = code.body_begin = draft_.size();
      if (root.reduction) return expand_reduction(*root.reduction);
      store_other_results();
      store_result(checked_result(root.expand(*this), tile.shape), frame_);
      code.body_end = draft_.size();
    });
  } catch (const Error& error) {
    throw Error(stage().where,
                fmt::format("the operator went wrong on the tile {}: {}", to_string(frame_.box), error.what()));
  }
  left_gaps_ |= apply_chip_rules(draft_, group_, options_.layout);
  assignment_.assign(draft_);
  if (options_.layout != RowLayout::as_written)
    assignment_.reserve(BufferRole::offsets, offset_table_bytes(code, group_.machine.model()));
  for (MicroOp& op : code.ops) {
    if (op.opcode == Opcode::COPY_OUT && !is_real_transfer(op)) op.tensor = options_.taps[op.source];
  }
}

/// What is the same for every tile, such as a norm's weight, is made once and stays in the UB.
void TileExpander::load_residents() {
  held_.clear();
  residents_.clear();
  if (moving_.none() || options_.layout == RowLayout::as_written) return;
  const auto is_invariant = [&](const std::optional<AxisSet>& follows) {
    return follows && (*follows & moving_).none();
  };
  for (const Stage& reader : group_.stages) {
    for (const Operand& source : reader.operands) {
      if (size_of(source.type.dtype()) == 1) continue;  // bytes may have to be widened, which lasts for one tile
      if (is_invariant(reader.follows) || !is_invariant(source.follows) || volume(source.type.shape()) == 0) continue;
      const MovingBox whole{Box::whole(source.type.shape())};
      residents_.push_back({source.stage, source.tensor, whole, fetch(source, whole)});
    }
  }
  for (const Held& resident : residents_) draft_.allocations[resident.view.buffer].role = BufferRole::resident;
  for (const MicroOp& op : draft_.code->ops) {
    if (op.opcode == Opcode::COPY_IN) draft_.allocations[op.dst.buffer].role = BufferRole::resident;
  }
  held_.clear();
}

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
  const Access& access = stage().operation->access[input];
  for (int axis = 0; axis < access.axes.rank(); ++axis) {
    if (access.axes[axis] == Access::fixed || frame_.offset_map[access.axes[axis]].entry == zero_entry) continue;
    const AxisOffset& over = frame_.offset_map[access.axes[axis]];
    const int64_t step = step_within(*stage().operation, frame_.box, static_cast<int>(access.axes[axis]));
    const int64_t scale = checked_multiply(over.scale, checked_multiply(step, entry_or(access.scale, axis, 1)));
    const int64_t divisor = checked_multiply(over.divisor, entry_or(access.divisor, axis, 1));
    offset_map[axis] = {over.entry, scale / std::gcd(scale, divisor), divisor / std::gcd(scale, divisor)};
  }
  return offset_map;
}

View TileExpander::load(int input, const Box& box) {
  const Operand& source = operand(input, box);
  return fetch(source, {box, offset_map_of(input)});
}

View TileExpander::fetch(const Operand& source, const MovingBox& place) {
  const auto is_source = [&](const Held& held) { return held.stage == source.stage && held.tensor == source.tensor; };
  for (const Held& held : held_) {
    if (is_source(held) && held.place == place) return held.view;
  }
  View view;
  if (const auto resident = std::ranges::find_if(residents_, is_source);
      resident != residents_.end() && place.offset_map == fixed_box) {
    view = densified(resident->view.slice(place.box));
  } else if (source.stage >= 0) {
    view = run_stage(source.stage, place);
  } else {
    view = allocate(place.box.shape, source.type.dtype());
    append({.opcode = Opcode::COPY_IN, .dst = view, .tensor = source.tensor, .box = place.box}, place.offset_map);
  }
  held_.push_back({source.stage, source.tensor, place, view});
  return view;
}

void TileExpander::load_into(const View& dst, int input, const Box& box) {
  const Operand& source = operand(input, box);
  if (dst.dtype != source.type.dtype()) throw Error("", "`load_into` needs a view of the input's dtype.");
  if (source.stage >= 0) return copy(dst, load(input, box));
  append({.opcode = Opcode::COPY_IN, .dst = dst, .tensor = source.tensor, .box = box}, offset_map_of(input));
}

View TileExpander::run_stage(int index, const MovingBox& place) {
  const Frame reader = std::exchange(frame_, {place, index});
  const Operation& operation = *stage().operation;
  Box wanted = Box::whole(place.box.shape);
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (!operation.whole_axes[axis]) continue;
    wanted.origin[axis] = place.box.origin[axis];
    frame_.box = frame_.box.with(axis, 0, operation.result.shape()[axis]);
  }
  const View made = operation.reduction ? reduce_in_place(*operation.reduction, place)
                                        : checked_result(operation.expand(*this), frame_.box.shape);
  const View view = densified(made.slice(wanted));
  if (!options_.taps.empty() && options_.taps[index] >= 0)
    draft_.append({.opcode = Opcode::COPY_OUT, .a = view, .box = place.box, .source = index}, place.offset_map);
  frame_ = reader;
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
  if (op.opcode == Opcode::COPY_IN && ++loads_ > options_.sampling.most_loads) throw TooManyLoads();
  validate(op);
  for_each_view(op, [&](const View& view) { check_view(view); });
  draft_.append(op, offset_map);
  draft_.code->ops.back().source = frame_.stage;
}

/// Readers and transfers get dense views, so that the cost of any strides is paid once, on the vector pipe.
View TileExpander::densified(const View& view) {
  if (view.is_dense()) return view;
  const View dense = allocate(view.shape, view.dtype);
  copy(dense, view);
  return dense;
}

View TileExpander::checked_result(const View& view, const Shape& shape) {
  const DType dtype = stage().operation->result.dtype();
  if (!view.exists() || view.shape != shape || view.dtype != dtype) {
    throw Error("", fmt::format("it must return a view of {}{}, not of {}{}.", to_string(dtype), to_string(shape),
                                to_string(view.dtype), to_string(view.shape)));
  }
  return densified(view);
}

/// The results beside the last op's. Each is the part of its tensor that lies under the tile.
void TileExpander::store_other_results() {
  const Frame root = frame_;
  for (int index = 0; index < root.stage; ++index) {
    const Stage& other = group_.stages[index];
    if (other.result < 0) continue;
    MovingBox place{other.stored_under(root.box)};
    for (int axis = 0; axis < place.box.rank(); ++axis) {
      if (other.store_axes[axis] != Access::fixed) place.offset_map[axis] = root.offset_map[other.store_axes[axis]];
    }
    const View view = fetch({other.operation->result, index}, place);
    frame_.stage = index;
    store_result(view, place);
    frame_ = root;
  }
}

void TileExpander::store_result(const View& view, const MovingBox& place) {
  append({.opcode = Opcode::COPY_OUT, .a = view, .tensor = stage().result, .box = place.box}, place.offset_map);
  const Operation& operation = *stage().operation;
  if (operation.slack_value) store_slack(*operation.slack_value, place);
}

/// A tile at the end of an axis also writes the slack beyond it, from one element that the transfer repeats. The chip
/// can't do that, so its pass gives such a store a real buffer.
void TileExpander::store_slack(Bits value, const MovingBox& place) {
  const auto& [box, offset_map] = place;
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
    append({.opcode = Opcode::COPY_OUT, .a = repeated, .tensor = stage().result, .box = slack}, offset_map);
    covered = covered.with(axis, box.origin[axis], padded_end);
  }
}

}  // namespace tilelab::internal
