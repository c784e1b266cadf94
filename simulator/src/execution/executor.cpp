// Moves a kernel's bytes through the UB and global memory.
#include "execution/executor.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "analysis/range_checks.hpp"
#include "execution/indexed_transfer.hpp"
#include "isa/operands.hpp"
#include "machine/planes.hpp"
#include "program/routes.hpp"
#include "support/text.hpp"
#include "tensor/allocation.hpp"

namespace tilelab::internal {

static_assert(std::endian::native == std::endian::little, "a fill reads its element from the low bytes of Bits");

Executor::Executor(const Program& program, int kernel, GlobalMemory& memory, bool check_reads)
    : program_(program),
      kernel_index_(kernel),
      kernel_(program.kernels[kernel]),
      addresses_(core_addresses(kernel_)),
      memory_(memory),
      check_reads_(check_reads),
      ubs_(kernel_.loops->is_list() ? kernel_.cores : 1),
      cache_(*kernel_.loops) {}

void Executor::enter_core(int core) {
  ub_ = &ubs_[ubs_.size() == 1 ? 0 : core];
  if (ub_->core == core) return;
  // Cleared, so that what a faulty program reads doesn't depend on which cores shared a host thread.
  ub_->core = core;
  ++ub_->generation;
  if (ub_->bytes) {
    std::fill_n(ub_->bytes.get(), addresses_.back(), std::byte{0});
  } else {
    ub_->bytes = allocate_zeroed(addresses_.back());
  }
  if (check_reads_) ub_->written = WrittenBytes(addresses_.back());
}

/// The pointers are cached across cores only where all cores share one UB. A list has a UB for each core, but caches no
/// code.
BySlot Executor::ub_pointers(const View& view) const {
  BySlot pointers{};
  for (int slot = 0; view.exists() && slot < kernel_.loops->slots; ++slot) {
    const int64_t address = addresses_[kernel_.loops->in_slot(view.buffer, slot)];
    pointers[slot] = ub_->bytes.get() + address + view.offset * size_of(view.dtype);
  }
  return pointers;
}

Executor::Action Executor::fill_action(const View& dst, Bits value, int op) const {
  Action action;
  action.kind = Action::Kind::fill;
  action.op = op;
  action.dst = ub_pointers(dst);
  action.value = value;
  action.copy = StridedCopy(dst.shape, dst.strides, Dims::filled(dst.rank(), 0), size_of(dst.dtype));
  return action;
}

Executor::Action Executor::copy_action(const View& dst, const View& source, int op) const {
  Action action;
  action.op = op;
  action.dst = ub_pointers(dst);
  action.a = ub_pointers(source);
  action.copy = StridedCopy(dst.shape, dst.strides, source.strides, size_of(dst.dtype));
  return action;
}

/// Fills only the frame around the source, an axis at a time.
void Executor::derive_pad(const MicroOp& op, int index, Code& code) const {
  code.actions.push_back(copy_action(op.dst.slice({op.at, op.a.shape}), op.a, index));
  View inner = op.dst;
  for (int axis = 0; axis < inner.rank(); ++axis) {
    const int64_t end = op.at[axis] + op.a.shape[axis];
    if (op.at[axis] > 0)
      code.actions.push_back(fill_action(inner.slice(axis, 0, op.at[axis]), op.number.value_or(0), index));
    if (end < inner.shape[axis])
      code.actions.push_back(
          fill_action(inner.slice(axis, end, inner.shape[axis] - end), op.number.value_or(0), index));
    inner = inner.slice(axis, op.at[axis], op.a.shape[axis]);
  }
}

void Executor::derive_transfer(const MicroOp& op, const OffsetMap& offset_map, Action& action) {
  const bool loads = op.opcode == Opcode::COPY_IN;
  (loads ? action.a : action.dst).fill(memory_.bytes(op.tensor));
  action.storage = Storage(program_.tensors[op.tensor].type);
  if (is_cube_op(op)) return;
  if (is_indexed(op) || !action.storage.is_linear()) {
    action.kind = is_indexed(op) ? Action::Kind::indexed
                  : loads        ? Action::Kind::load_pieces
                                 : Action::Kind::store_pieces;
    return;
  }
  const Dims& global = action.storage.strides();
  action.kind = loads ? Action::Kind::load : Action::Kind::store;
  action.copy = StridedCopy(op.box.shape, loads ? op.dst.strides : global, loads ? global : op.a.strides,
                            action.storage.element_size());
  // Code that isn't kept runs once, which is too little to plan for.
  if (kernel_.loops->tree->bodies.kept() > 0)
    action.prefetch = PrefetchPlan(action.storage, op.box, program_.tensors[op.tensor].type.bytes());
  if (!action.prefetch.bands.empty()) action.bands = &bands_[op.tensor];
  action.moving = MovingAddress(action.storage, op.box, offset_map);
}

/// Makes the last action a link of a chain, if it can be one. Returns whether it did.
bool Executor::join_chain(Code& code) {
  // Shorter operands stay in the L1 anyway.
  constexpr int64_t shortest = 1024;
  Action& last = code.actions.back();
  const std::optional<FlatMap> map = last.compute ? last.compute->flat() : std::nullopt;
  if (!map || map->elements < shortest) return false;
  const Chain::Link link{*map, {last.dst, last.a, last.b}};
  Action* const before = code.actions.size() > 1 ? &last - 1 : nullptr;
  if (before != nullptr && before->kind == Action::Kind::chain && before->chain.add(link)) {
    code.actions.pop_back();
  } else if (last.chain.add(link)) {
    last.kind = Action::Kind::chain;
  }
  return code.actions.back().kind == Action::Kind::chain;
}

void Executor::derive(const TileCode& tile_code, Code& code) {
  code.actions.clear();
  code.first_action.clear();
  code.prefetch.clear();
  code.checked_in.assign(tile_code.ops.size(), {});
  code.touches_tracked_tensor = false;
  for (int index = 0; index < std::ssize(tile_code.ops); ++index) {
    const MicroOp& op = tile_code.ops[index];
    const Form form = info(op.opcode).form;
    code.first_action.push_back(static_cast<int>(code.actions.size()));
    if (form == Form::pad) {
      derive_pad(op, index, code);
    } else if (form == Form::fill) {
      code.actions.push_back(fill_action(op.dst, op.number.value_or(0), index));
    } else if (form == Form::copy && !is_cube_op(op)) {
      code.actions.push_back(copy_action(op.dst, op.a, index));
    } else {
      Action& action = code.actions.emplace_back();
      action.op = index;
      action.dst = ub_pointers(op.dst);
      action.a = ub_pointers(op.a);
      action.b = ub_pointers(op.b);
      action.c = ub_pointers(op.c);
      if (op.tensor >= 0) {
        derive_transfer(op, tile_code.offset_maps[index], action);
        code.touches_tracked_tensor = code.touches_tracked_tensor || memory_.written(op.tensor).tracks();
      }
      if (is_cube_op(op)) {
        action.kind = Action::Kind::cube;
        action.cube = std::make_shared<const CubeOp>(op);
      } else if (op.tensor < 0) {
        action.kind = Action::Kind::compute;
        action.compute.emplace(op);
      }
    }
    const int64_t elements = volume(main_view(op).shape);
    code.prefetch.add_work(elements);
    if (makes_chains_ && join_chain(code)) continue;
    Action& action = code.actions[code.first_action.back()];
    if (action.bands != nullptr) code.prefetch.add_transfer(*action.bands, elements * action.storage.element_size());
    action.work = elements;
  }
  code.first_action.push_back(static_cast<int>(code.actions.size()));
  code.prefetch.settle();
}

void Executor::check_ub(const Instruction& instruction) {
  const MicroOp& op = instruction.op;
  for_each_source(op, [&](const View& view) {
    if (moves_gaps(program_.machine.model(), op) || ub_->written.covers(addresses_[view.buffer], view)) return;
    fault(program_, kernel_index_, kernel_, instruction,
          fmt::format("it reads bytes of the UB buffer {} that core {} never wrote",
                      quote(kernel_.ub[view.buffer].name), instruction.core));
  });
  if (op.opcode == Opcode::MMAD && !ub_->written.covers(addresses_[op.dst.buffer], op.dst))
    fault(program_, kernel_index_, kernel_, instruction,
          "it adds to sums that nothing began. Fill them with VEC_DUP first");
  if (op.dst.exists()) ub_->written.mark(addresses_[op.dst.buffer], op.dst);
}

void Executor::check_global(const Instruction& instruction) {
  const MicroOp& op = instruction.op;
  const GlobalTensor& tensor = program_.tensors[op.tensor];
  WrittenBytes& written = memory_.written(op.tensor);
  if (op.opcode == Opcode::COPY_OUT) return written.mark(tensor.type, op.box);
  if (written.covers(tensor.type, op.box)) return;
  fault(program_, kernel_index_, kernel_, instruction,
        fmt::format("it reads bytes of {} that were never written", quote(tensor.name)));
}

void Executor::check_reads(const TileRun& run, Code& code) {
  const KernelLoops& loops = *kernel_.loops;
  const int slots = loops.slots;
  for (int tile = 0; tile < std::min<int64_t>(run.count, slots); ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      int& checked_in = code.checked_in[op][(run.slot + tile) % slots];
      if (std::exchange(checked_in, ub_->generation) != ub_->generation) check_ub(loops.instruction(run, tile, op));
    }
  }
  for (int64_t tile = 0; code.touches_tracked_tensor && tile < run.count; ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      const int tensor = run.code->ops[op].tensor;
      if (tensor >= 0 && memory_.written(tensor).tracks()) check_global(loops.instruction(run, tile, op));
    }
  }
}

inline void Executor::copy_rows(const Action& action, PacedPrefetch& prefetch, std::byte* dst,
                                const std::byte* source) {
  if (action.copy.has_long_rows())
    return action.copy.row_by_row(dst, source, [&](int64_t elements) { prefetch.step(elements); });
  action.copy(dst, source);
  prefetch.step(action.work);
}

void Executor::run_on_cube(const TileRun& run, int64_t tile, int slot, const Action& action) {
  const MicroOp& op = run.code->ops[action.op];
  if (op.tensor < 0) return action.cube->run(action.dst[slot], action.a[slot], action.b[slot]);
  const bool loads = op.opcode == Opcode::COPY_IN;
  const Box box{moved(op.box.origin, run.code->offset_maps[action.op], run.offset_of(tile)), op.box.shape};
  action.cube->transfer(action.storage, (loads ? action.a : action.dst)[slot], box,
                        (loads ? action.dst : action.a)[slot]);
}

[[gnu::always_inline]] inline void Executor::run_action(const TileRun& run, int64_t tile, int slot,
                                                        const Action& action, PacedPrefetch& prefetch) {
  const auto box_in = [&](std::byte* tensor) {
    std::byte* const box = tensor + action.address + tile * action.address_stride;
    if (action.bands != nullptr) action.bands->aim(box, action.prefetch);
    return box;
  };
  switch (action.kind) {
    case Action::Kind::load:
      return copy_rows(action, prefetch, action.dst[slot], box_in(action.a[slot]));
    case Action::Kind::store:
      return copy_rows(action, prefetch, box_in(action.dst[slot]), action.a[slot]);
    case Action::Kind::copy:
      return copy_rows(action, prefetch, action.dst[slot], action.a[slot]);
    case Action::Kind::fill:
      return action.copy(action.dst[slot], reinterpret_cast<const std::byte*>(&action.value));
    case Action::Kind::compute:
      (*action.compute)(action.dst[slot], action.a[slot], action.b[slot], action.c[slot]);
      return prefetch.step(action.work);
    case Action::Kind::chain:
      return action.chain.run(slot, [&](int64_t elements) { prefetch.step(elements); });
    case Action::Kind::cube:
      return run_on_cube(run, tile, slot, action);
    case Action::Kind::indexed:
    case Action::Kind::load_pieces:
    case Action::Kind::store_pieces: {
      const MicroOp& op = run.code->ops[action.op];
      const Box box{moved(op.box.origin, run.code->offset_maps[action.op], run.offset_of(tile)), op.box.shape};
      if (action.kind == Action::Kind::indexed) {
        const bool loads = op.opcode == Opcode::COPY_IN;
        return run_indexed_transfer(op, box.origin, action.storage, (loads ? action.a : action.dst)[slot],
                                    (loads ? action.dst : action.a)[slot], action.b[slot]);
      }
      if (action.kind == Action::Kind::load_pieces)
        return action.storage.read(action.a[slot], box, action.dst[slot], op.dst.strides);
      return action.storage.write(action.dst[slot], box, action.a[slot], op.a.strides);
    }
  }
}

bool Executor::read(const TileRun& run) {
  enter_core(run.core);
  Code& code = cache_.find(run, [&](Code& entry) { derive(*run.code, entry); });
  if (check_reads_) check_reads(run, code);
  const std::span<Action> actions(code.actions.data() + code.first_action[run.first_op],
                                  code.actions.data() + code.first_action[run.end_op]);
  for (Action& action : actions) {
    if (action.kind != Action::Kind::load && action.kind != Action::Kind::store) continue;
    action.address = action.moving.at(run.offset);
    action.address_stride = action.moving.stride(run.axis, run.stride);
  }
  const int slots = kernel_.loops->slots;
  int slot = run.slot;
  for (int64_t tile = 0; tile < run.count; ++tile) {
    for (const Action& action : actions) run_action(run, tile, slot, action, code.prefetch);
    if (++slot == slots) slot = 0;
  }
  return true;
}

}  // namespace tilelab::internal
