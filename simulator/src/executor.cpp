#include "executor.hpp"

#include <fmt/core.h>

#include <bit>
#include <tilelab/internal/text.hpp>
#include <utility>

#include "faults.hpp"

namespace tilelab::internal {

static_assert(std::endian::native == std::endian::little, "a fill reads its element from the low bytes of Bits");

Executor::Executor(const Program& program, int kernel, GlobalMemory& memory, bool check_reads)
    : program_(program),
      kernel_index_(kernel),
      kernel_(program.kernels[kernel]),
      memory_(memory),
      check_reads_(check_reads),
      ubs_(kernel_.stream->space() ? 1 : kernel_.cores),
      cache_(*kernel_.stream) {}

void Executor::enter_core(int core) {
  ub_ = &ubs_[ubs_.size() == 1 ? 0 : core];
  if (ub_->core == core) return;
  // Cleared, so that what a faulty program reads doesn't depend on which cores shared a host thread.
  ub_->core = core;
  ++ub_->generation;
  ub_->bytes.assign(kernel_.ub_bytes(), std::byte{0});
  if (check_reads_) ub_->written = WrittenBytes(kernel_.ub_bytes());
}

Executor::BySlot Executor::ub_pointers(const View& view) const {
  BySlot pointers{};
  for (int slot = 0; view.exists() && slot < kernel_.stream->slots(); ++slot) {
    const UbBuffer& buffer = kernel_.ub[kernel_.stream->placement(view.buffer).in_slot(slot)];
    pointers[slot] = &ub_->bytes[buffer.offset + view.offset * size_of(view.dtype)];
  }
  return pointers;
}

Executor::Step Executor::fill_step(const View& dst, Bits value, int op) const {
  Step step;
  step.kind = Step::Kind::fill;
  step.op = op;
  step.dst = ub_pointers(dst);
  step.value = value;
  step.copy = StridedCopy(dst.shape, dst.strides, Dims::filled(dst.rank(), 0), size_of(dst.dtype));
  return step;
}

Executor::Step Executor::copy_step(const View& dst, const View& source, int op) const {
  Step step;
  step.op = op;
  step.dst = ub_pointers(dst);
  step.a = ub_pointers(source);
  step.copy = StridedCopy(dst.shape, dst.strides, source.strides, size_of(dst.dtype));
  return step;
}

/// Fills only the frame around the source, an axis at a time.
void Executor::derive_pad(const MicroOp& op, int index, Code& code) const {
  code.steps.push_back(copy_step(op.dst.slice({op.at, op.a.shape}), op.a, index));
  View inner = op.dst;
  for (int axis = 0; axis < inner.rank(); ++axis) {
    const int64_t end = op.at[axis] + op.a.shape[axis];
    if (op.at[axis] > 0) code.steps.push_back(fill_step(inner.slice(axis, 0, op.at[axis]), *op.number, index));
    if (end < inner.shape[axis])
      code.steps.push_back(fill_step(inner.slice(axis, end, inner.shape[axis] - end), *op.number, index));
    inner = inner.slice(axis, op.at[axis], op.a.shape[axis]);
  }
}

void Executor::derive_transfer(const MicroOp& op, const Motion& motion, Step& step) const {
  const bool loads = op.opcode == Opcode::COPY_IN;
  (loads ? step.a : step.dst).fill(memory_.bytes(op.tensor));
  step.storage = Storage(program_.tensors[op.tensor].type);
  if (!step.storage.is_linear()) {
    step.kind = loads ? Step::Kind::load_pieces : Step::Kind::store_pieces;
    return;
  }
  const Dims& global = step.storage.strides();
  step.kind = loads ? Step::Kind::load : Step::Kind::store;
  step.copy = StridedCopy(op.box.shape, loads ? op.dst.strides : global, loads ? global : op.a.strides,
                          step.storage.element_size());
  step.below = BoxBelow(step.storage, op.box);
  step.moving = MovingAddress(step.storage, op.box, motion);
}

void Executor::derive(const TileCode& tile_code, Code& code) const {
  code.steps.clear();
  code.first_step.assign(1, 0);
  code.checked_in.assign(tile_code.ops.size(), {});
  code.touches_tracked_tensor = false;
  for (int index = 0; index < std::ssize(tile_code.ops); ++index) {
    const MicroOp& op = tile_code.ops[index];
    const Form form = info(op.opcode).form;
    if (form == Form::pad) {
      derive_pad(op, index, code);
    } else if (form == Form::fill) {
      code.steps.push_back(fill_step(op.dst, *op.number, index));
    } else if (form == Form::copy) {
      code.steps.push_back(copy_step(op.dst, op.a, index));
    } else {
      Step& step = code.steps.emplace_back();
      step.op = index;
      step.dst = ub_pointers(op.dst);
      step.a = ub_pointers(op.a);
      step.b = ub_pointers(op.b);
      if (op.tensor >= 0) {
        derive_transfer(op, tile_code.motions[index], step);
        code.touches_tracked_tensor = code.touches_tracked_tensor || memory_.written(op.tensor).tracks();
      } else {
        step.kind = Step::Kind::compute;
        step.compute.emplace(op);
      }
    }
    code.first_step.push_back(static_cast<int>(code.steps.size()));
  }
}

void Executor::check_ub(const Instruction& instruction) {
  const MicroOp& op = instruction.op;
  for (const View* view : {&op.a, &op.b}) {
    if (!view->exists() || ub_->written.covers(kernel_.ub[view->buffer].offset, *view)) continue;
    fault(program_, kernel_index_, kernel_, instruction,
          fmt::format("it reads bytes of the UB buffer {} that core {} never wrote",
                      quote(kernel_.ub[view->buffer].name), instruction.core));
  }
  if (op.dst.exists()) ub_->written.mark(kernel_.ub[op.dst.buffer].offset, op.dst);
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
  const MicroOpStream& stream = *kernel_.stream;
  const int slots = stream.slots();
  for (int tile = 0; tile < std::min<int64_t>(run.count, slots); ++tile) {
    for (int op = run.first_op; op < run.end_op; ++op) {
      int& checked_in = code.checked_in[op][(run.slot + tile) % slots];
      if (std::exchange(checked_in, ub_->generation) != ub_->generation) check_ub(stream.instruction(run, tile, op));
    }
  }
  for (int op = run.first_op; code.touches_tracked_tensor && op < run.end_op; ++op) {
    const int tensor = run.code->ops[op].tensor;
    if (tensor < 0 || !memory_.written(tensor).tracks()) continue;
    for (int64_t tile = 0; tile < run.count; ++tile) check_global(stream.instruction(run, tile, op));
  }
}

inline void Executor::run_step(const TileRun& run, int64_t tile, int slot, Step& step) {
  const auto box_in = [&](std::byte* tensor) {
    std::byte* const box = tensor + step.address + tile * step.address_step;
    step.below.fetch(box);
    return box;
  };
  switch (step.kind) {
    case Step::Kind::load:
      return step.copy(step.dst[slot], box_in(step.a[slot]));
    case Step::Kind::store:
      return step.copy(box_in(step.dst[slot]), step.a[slot]);
    case Step::Kind::copy:
      return step.copy(step.dst[slot], step.a[slot]);
    case Step::Kind::fill:
      return step.copy(step.dst[slot], reinterpret_cast<const std::byte*>(&step.value));
    case Step::Kind::compute:
      return (*step.compute)(step.dst[slot], step.a[slot], step.b[slot]);
    case Step::Kind::load_pieces:
    case Step::Kind::store_pieces: {
      const MicroOp& op = run.code->ops[step.op];
      const Box box{moved(op.box.origin, run.code->motions[step.op], run.moves_of(tile)), op.box.shape};
      if (step.kind == Step::Kind::load_pieces)
        return step.storage.read(step.a[slot], box, step.dst[slot], op.dst.strides);
      return step.storage.write(step.dst[slot], box, step.a[slot], op.a.strides);
    }
  }
}

bool Executor::read(const TileRun& run) {
  enter_core(run.core);
  Code& code = cache_.find(run, [&](Code& entry) { derive(*run.code, entry); });
  if (check_reads_) check_reads(run, code);
  const std::span<Step> steps(code.steps.data() + code.first_step[run.first_op],
                              code.steps.data() + code.first_step[run.end_op]);
  for (Step& step : steps) {
    if (step.kind != Step::Kind::load && step.kind != Step::Kind::store) continue;
    step.address = step.moving.first(run);
    step.address_step = step.moving.step(run);
  }
  const int slots = kernel_.stream->slots();
  int slot = run.slot;
  for (int64_t tile = 0; tile < run.count; ++tile) {
    for (Step& step : steps) run_step(run, tile, slot, step);
    if (++slot == slots) slot = 0;
  }
  return true;
}

}  // namespace tilelab::internal
