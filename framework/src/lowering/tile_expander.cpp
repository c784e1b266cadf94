// The calls that operators make on a tile, and the stores of its results. Reductions are in tile_reduction.cpp,
// and products in tile_product.cpp.
#include "lowering/tile_expander.hpp"

#include <fmt/core.h>

#include <tilelab/scalar.hpp>
#include <utility>

#include "isa/counting.hpp"
#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "machine/cost.hpp"
#include "support/locate.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

/// The step of the stepped range in which `box` lies on `axis`, if there is one.
int64_t step_within(const Operation& operation, const Box& box, int axis) {
  if (operation.cuts.empty()) return 1;
  for (const auto& [from, to, step] : operation.cuts[axis].stepped) {
    if (from <= box.origin[axis] && box.end(axis) <= to) return step;
  }
  return 1;
}

}  // namespace

TileExpander::TileExpander(const Tiling& tiling)
    : group_(tiling.group()),
      options_(tiling.options()),
      lanes_(tiling.lanes()),
      compensates_(tiling.compensates()),
      accumulates_(tiling.grid().tiles_per_result() > 1),
      assignment_(tiling.one_way()) {
  for (int axis = 0; axis < tiling.grid().counts().rank(); ++axis) moving_[axis] = tiling.grid().counts()[axis] > 1;
  if (moving_.any() && options_.layout != RowLayout::as_written && !group_.product()) find_residents();
}

void TileExpander::expand(const Box& tile, TileCode& code) {
  draft_.start(code);
  code.origin = tile.origin;
  loads_ = 0;
  // An axis with one tile counts as fixed, so that a whole row is the same box however it is reached.
  frame_ = {{tile, IndexMap::identity(tile.rank(), ~moving_)}, static_cast<int>(group_.members.size()) - 1};
  const Operation& root = *node().operation;
  try {
    in_operator([&] {
      load_residents();
      code.prologue_end = code.body_begin = draft_.size();
      if (root.product) return expand_product(*root.product);
      if (root.reduction) return expand_reduction(*root.reduction);
      store_other_results();
      store_result(checked_result(root.expand(*this), tile.shape), frame_);
      code.body_end = draft_.size();
    });
  } catch (const Error& error) {
    throw Error(node().where,
                fmt::format("the operator went wrong on the tile {}: {}", to_string(frame_.box), error.what()));
  }
  left_gaps_ |= apply_chip_rules(draft_, group_, options_.layout);
  assignment_.assign(draft_);
  int64_t scratch = 0;
  for (MicroOp& op : code.ops) {
    if (op.opcode == Opcode::COPY_OUT && !is_real_transfer(op)) op.tensor = options_.taps[op.source];
    bool is_in_ub = true;
    for_each_view(op,
                  [&](const View& view) { is_in_ub = is_in_ub && buffers()[view.buffer].memory == CoreMemory::ub; });
    if (is_in_ub) scratch = std::max(scratch, scratch_bytes(group_.machine.model(), op));
  }
  if (options_.layout != RowLayout::as_written) assignment_.reserve(BufferRole::scratch, scratch);
}

/// An operand that is the same for every tile, such as a norm's weight, is made once and stays in the UB.
void TileExpander::find_residents() {
  const auto is_invariant = [&](const IndexMap& use) { return use.is_exact() && (use.followed() & moving_).none(); };
  for (const Member& member : group_.members) {
    const Node& reader = *member.node;
    if (std::ranges::all_of(member.uses, is_invariant)) continue;
    for (std::size_t input = 0; input < reader.operation->access.size(); ++input) {
      const TensorType& type = reader.input_types[input];
      // Bytes may have to be widened, which lasts for one tile.
      if (size_of(type.dtype()) == 1 || volume(type.shape()) == 0) continue;
      const auto of_input = [&](const IndexMap& use) { return use.then(reader.input_map(input)); };
      if (std::ranges::all_of(member.uses, is_invariant, of_input))
        invariants_.emplace_back(reader.inputs[input], type.shape());
    }
  }
}

void TileExpander::load_residents() {
  held_.clear();
  residents_.clear();
  for (const auto& [source, shape] : invariants_) {
    const MovingBox whole{Box::whole(shape), IndexMap::identity(shape.rank(), ~AxisSet())};
    residents_.push_back({source, whole.box, fixed_box, fetch(source, whole)});
  }
  for (const Held& resident : residents_) draft_.allocations[resident.view.buffer].role = BufferRole::resident;
  for (const MicroOp& op : draft_.code->ops) {
    if (op.opcode == Opcode::COPY_IN) draft_.allocations[op.dst.buffer].role = BufferRole::resident;
  }
  held_.clear();
}

const TensorType& TileExpander::input_type(int input) const {
  if (input < 0 || input >= std::ssize(node().inputs))
    throw Error("", fmt::format("it has no tensor input {}.", input));
  return node().input_types[input];
}

Box TileExpander::box_of(int input) const {
  const Shape& shape = input_type(input).shape();
  if (node().operation->access.empty()) throw Error("", "`box_of` needs the operation's `access`.");
  return node().operation->access[input].box(frame_.box, shape);
}

View TileExpander::indices(int axis) {
  if (axis < 0 || axis >= max_rank || !node().operation->indexed_axes[axis] || node().space()[axis] > INT32_MAX)
    throw Error("", "`indices` needs one of the operation's `indexed_axes`, of fewer than 2^31 elements.");
  const int64_t length = frame_.box.shape[axis];
  const View counted = allocate({length}, DType::int32);
  count_up(counted, frame_.box.origin[axis], [&](const MicroOp& op) { emit(op); });
  return counted.reshaped(Shape::filled(frame_.box.rank(), 1).with(axis, length)).broadcast_to(frame_.box.shape);
}

TileExpander::MovingBox TileExpander::checked_place(int input, const Box& box) const {
  // This is what keeps slack out of every result.
  if (const Shape& shape = input_type(input).shape(); box.empty() || !box.within(shape)) {
    throw Error("", fmt::format("it asks for {} of an input of shape {}. A box must have elements, and lie inside.",
                                to_string(box), to_string(shape)));
  }
  const Operation& operation = *node().operation;
  IndexMap movement;
  for (int axis = 0; axis < box.rank(); ++axis) {
    const IndexMap::Axis map = operation.access.empty() ? IndexMap::Axis() : operation.access[input].on(axis);
    const int64_t step = map.follows == IndexMap::fixed ? 1 : step_within(operation, frame_.box, map.follows);
    movement.push_back({.follows = map.follows, .scale = checked_multiply(step, map.scale), .divisor = map.divisor});
  }
  return {box, frame_.map.then(movement)};
}

View TileExpander::load(int input, const Box& box) {
  const MovingBox place = checked_place(input, box);
  return fetch(node().inputs[input], place);
}

View TileExpander::fetch(int source, const MovingBox& place) {
  const OffsetMap offsets = place.offsets();
  for (const Held& held : held_) {
    if (held.node == source && held.box == place.box && held.offsets == offsets) return held.view;
  }
  View view;
  if (const auto resident = std::ranges::find(residents_, source, &Held::node);
      resident != residents_.end() && offsets == fixed_box) {
    view = densified(resident->view.slice(place.box));
  } else if (const int index = group_.place_of(source); index >= 0) {
    view = run_member(index, place);
  } else {
    view = allocate(place.box.shape, std::ranges::find(group_.inputs, source, &Group::Input::node)->type.dtype());
    copy_in(view, source, place);
  }
  held_.push_back({source, place.box, offsets, view});
  return view;
}

/// An op in place reads its first input where it writes.
int TileExpander::tensor_of(int source) const {
  if (node().operation->in_place && source == node().inputs[0]) return member().tensor;
  return std::ranges::find(group_.inputs, source, &Group::Input::node)->tensor;
}

void TileExpander::copy_in(const View& dst, int source, const MovingBox& place) {
  append({.opcode = Opcode::COPY_IN, .dst = dst, .tensor = tensor_of(source), .box = place.box}, place.offsets());
}

View TileExpander::load_at(int input, const Box& box, int axis, const View& indices) {
  const MovingBox place = checked_place(input, box);
  const int source = node().inputs[input];
  if (group_.place_of(source) >= 0) throw Error("", "`load_at` needs an input whose `Access` isn't `one_box`.");
  const View dst = allocate(indices.shape, input_type(input).dtype());
  append({.opcode = Opcode::COPY_IN, .dst = dst, .b = indices, .tensor = tensor_of(source), .box = box, .axis = axis},
         place.offsets());
  return dst;
}

void TileExpander::store_at(const View& values, const Box& box, int axis, const View& indices, bool adds) {
  if (!node().stores() || values.dtype != node().type.dtype())
    throw Error("", "`store` needs a reduction that `stores`, and values of the result's dtype.");
  MicroOp op{.opcode = Opcode::COPY_OUT, .a = densified(values), .b = indices, .tensor = member().tensor, .box = box};
  std::tie(op.axis, op.adds) = std::tie(axis, adds);
  append(op, checked_place(0, box).offsets());
}

void TileExpander::load_into(const View& dst, int input, const Box& box) {
  const MovingBox place = checked_place(input, box);
  if (dst.dtype != input_type(input).dtype()) throw Error("", "`load_into` needs a view of the input's dtype.");
  const int source = node().inputs[input];
  group_.place_of(source) >= 0 ? copy(dst, fetch(source, place)) : copy_in(dst, source, place);
}

View TileExpander::run_member(int index, const MovingBox& place) {
  const Node& producer = *group_.members[index].node;
  const Operation& operation = *producer.operation;
  const Frame reader = std::exchange(frame_, {place.through(producer.space_map(), producer.space()), index});
  Box wanted = Box::whole(place.box.shape);
  for (int axis = 0; axis < wanted.rank(); ++axis)
    wanted.origin[axis] = operation.whole_axes[axis] ? place.box.origin[axis] : 0;
  const View made = operation.reduction ? reduce_in_place(*operation.reduction).reshaped(place.box.shape)
                                        : checked_result(operation.expand(*this), frame_.box.shape);
  const View view = densified(made.slice(wanted));
  if (!options_.taps.empty() && options_.taps[index] >= 0)
    draft_.append({.opcode = Opcode::COPY_OUT, .a = view, .box = place.box, .source = index}, place.offsets());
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
  draft_.code->ops.back().source = frame_.member;
  draft_.code->ops.back().hf32 &= group_.machine.model().target.has_hf32;
}

/// Readers and transfers get dense views, so that the cost of any strides is paid once, on the vector pipe.
View TileExpander::densified(const View& view) {
  if (view.is_dense()) return view;
  const View dense = allocate(view.shape, view.dtype);
  copy(dense, view);
  return dense;
}

View TileExpander::checked_result(const View& view, const Shape& shape) {
  const DType dtype = node().type.dtype();
  if (!view.exists() || view.shape != shape || view.dtype != dtype) {
    throw Error("", fmt::format("it must return a view of {}{}, not of {}{}.", to_string(dtype), to_string(shape),
                                to_string(view.dtype), to_string(view.shape)));
  }
  return densified(view);
}

/// Stores the results of the members before the last: the part of each tensor that lies under the tile.
void TileExpander::store_other_results() {
  const int root = frame_.member;
  for (int index = 0; index < root; ++index) {
    const Member& other = group_.members[index];
    if (!other.store) continue;
    const MovingBox place = frame_.through(*other.store, other.node->type.shape());
    if (place.box.empty()) continue;
    const View view = fetch(other.node->id, place);
    frame_.member = index;
    store_result(view, place);
    frame_.member = root;
  }
}

void TileExpander::store_result(const View& view, const MovingBox& place) {
  append({.opcode = Opcode::COPY_OUT, .a = view, .tensor = member().tensor, .box = place.box}, place.offsets());
  if (const auto& value = node().operation->slack_value) store_slack(*value, place);
}

/// A tile at the end of an axis also writes the slack beyond it, from one element that the transfer repeats. The chip
/// can't do that, so its pass gives such a store a real buffer.
void TileExpander::store_slack(Bits value, const MovingBox& place) {
  const Box& box = place.box;
  const TensorType& type = node().type;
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
    append({.opcode = Opcode::COPY_OUT, .a = repeated, .tensor = member().tensor, .box = slack}, place.offsets());
    covered = covered.with(axis, box.origin[axis], padded_end);
  }
}

}  // namespace tilelab::internal
