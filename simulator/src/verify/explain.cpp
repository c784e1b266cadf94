// Follows one element back from its store, and looks at the UB along the way.
#include <fmt/core.h>

#include <cstring>
#include <deque>
#include <set>
#include <tilelab/error.hpp>
#include <tilelab/explain.hpp>
#include <tilelab/trace.hpp>

#include "analysis/range_checks.hpp"
#include "execution/executor.hpp"
#include "execution/indexed_transfer.hpp"
#include "isa/matrices.hpp"
#include "isa/operands.hpp"
#include "program/routes.hpp"
#include "support/text.hpp"
#include "verify/positions.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::size_t most_shown_steps = 64;

/// The last store of an element. `ordinal` counts the micro-ops of its core in its kernel.
struct Writer {
  int kernel;
  int core;
  int64_t ordinal;
  /// The element's place in the store's operand.
  Dims focus;
};

using StepVisitor = std::function<bool(const Instruction&, int64_t ordinal, const std::span<const std::byte>& ub)>;

/// Runs a core's part of a kernel one micro-op at a time, and shows `visit` the UB after each until it returns false.
void step_through(const Program& program, int kernel, int core, GlobalMemory& memory, const StepVisitor& visit) {
  const KernelLoops& loops = *program.kernels[kernel].loops;
  Executor executor(program, kernel, memory, false);
  executor.keep_micro_ops_apart();
  int64_t ordinal = 0;
  ReadWith reader([&](const TileRun& run) {
    if (run.core != core) return executor.read(run);
    TileRun single = run;
    single.count = 1;
    for (int64_t tile = 0; tile < run.count; ++tile) {
      single.offset = run.offset_of(tile);
      single.slot = static_cast<int>((run.slot + tile) % loops.slots);
      for (single.first_op = run.first_op; single.first_op < run.end_op; ++single.first_op) {
        single.end_op = single.first_op + 1;
        executor.read(single);
        if (!visit(loops.instruction(single, 0, single.first_op), ordinal++, executor.ub())) return false;
      }
    }
    return true;
  });
  loops.walk(loops.walks() > 1 ? core : 0, reader);
}

/// Global memory as kernel `end` finds it.
GlobalMemory memory_before(const Program& program, const Tensors& inputs, int end) {
  GlobalMemory memory(program, inputs, Lifetimes(program, check_and_total(program), false));
  for (int kernel = 0; kernel < end; ++kernel) {
    memory.advance(kernel);
    Executor executor(program, kernel, memory, false);
    program.kernels[kernel].loops->walk_all(executor);
  }
  memory.advance(end);
  return memory;
}

/// Only a run shows which of a core's stores at indices reach the element.
std::optional<Writer> last_indexed_writer(const Program& program, const Tensors& inputs, const Writer& candidate,
                                          int tensor, const Dims& index) {
  GlobalMemory memory = memory_before(program, inputs, candidate.kernel);
  const std::vector<int64_t> addresses = core_addresses(program.kernels[candidate.kernel]);
  std::optional<Writer> writer;
  const auto look = [&](const Instruction& instruction, int64_t ordinal, const std::span<const std::byte>& ub) {
    const MicroOp& op = instruction.op;
    if (op.opcode != Opcode::COPY_OUT || op.tensor != tensor || !is_indexed(op)) return true;
    const std::byte* indices = &ub[addresses[op.b.buffer] + op.b.offset * size_of(op.b.dtype)];
    for_each_indexed_box(op, op.box.origin, indices, [&](Dims place, const Box& box) {
      if (!box.contains(index)) return;
      const Dims axes = IndexedPart(op).axes;
      for (int axis = 0; axis < place.rank(); ++axis) {
        if (const auto along = static_cast<int>(axes[axis]); along >= 0)
          place[axis] += index[along] - box.origin[along];
      }
      writer = {candidate.kernel, candidate.core, ordinal, place};
    });
    return true;
  };
  step_through(program, candidate.kernel, candidate.core, memory, look);
  return writer;
}

std::optional<Writer> last_writer(const Program& program, const Tensors& inputs, int tensor, const Dims& index) {
  std::optional<Writer> writer;
  bool follows_indices = false;
  for (int kernel = 0; kernel < std::ssize(program.kernels); ++kernel) {
    std::vector<int64_t> ordinals(program.kernels[kernel].cores);
    program.kernels[kernel].for_each_instruction([&](const Instruction& instruction) {
      const MicroOp& op = instruction.op;
      const int64_t ordinal = ordinals[instruction.core]++;
      if (op.opcode != Opcode::COPY_OUT || op.tensor != tensor || !op.box.contains(index)) return true;
      Dims focus = index;
      for (int axis = 0; axis < index.rank(); ++axis) focus[axis] -= op.box.origin[axis];
      if (op.matrix.exists()) {
        const int64_t position = position_of(focus, op.box.shape);
        focus = matrix_index(op.a, position / op.matrix.columns, position % op.matrix.columns);
      }
      writer = {kernel, instruction.core, ordinal, focus};
      follows_indices = is_indexed(op);
      return true;
    });
  }
  return writer && follows_indices ? last_indexed_writer(program, inputs, *writer, tensor, index) : writer;
}

struct Candidate {
  Instruction instruction;
  int64_t ordinal;
  ExplainedStep step;
};

/// The micro-ops of the writer's core that lead up to the store: those of the store's tile or, without tiles, the last
/// few.
std::deque<Candidate> steps_up_to(const Program& program, const Writer& writer) {
  std::deque<Candidate> steps;
  int64_t ordinal = 0;
  for_each_event(program, [&](const Event& event) {
    if (event.kernel != writer.kernel || event.instruction.core != writer.core || ordinal > writer.ordinal) return;
    ExplainedStep& step = steps.emplace_back(Candidate{event.instruction, ordinal++, {}}).step;
    step.start_cycle = event.start_cycle;
    step.cycles = event.cycles;
    if (steps.size() > most_shown_steps) steps.pop_front();
  });
  const std::optional<Dims> tile = steps.back().instruction.tile;
  std::erase_if(steps, [&](const Candidate& step) { return step.instruction.tile != tile; });
  return steps;
}

/// Follows the element backwards through the UB, from its store to where it came from.
class Tracker {
 public:
  void start(const MicroOp& store, const Dims& focus, ExplainedStep& step) {
    step.focus = focus;
    for_each_source(store, [&](const View& source) { follow(source, focus); });
  }

  void step_back(const MicroOp& op, ExplainedStep& step) {
    if (!op.dst.exists()) return;
    std::vector<Dims> written;
    for_each_index(op.dst.shape, [&](const Dims& index) {
      if (wanted_.erase(place(op.dst, index)) > 0) written.push_back(index);
    });
    if (!written.empty()) step.focus = written.front();
    for (Dims index : written) {
      if (op.matrix.exists()) {
        follow_matrices(op, index);
        continue;
      }
      for (int axis = 0; axis < op.at.rank(); ++axis) index[axis] -= op.at[axis];
      // On a reduced axis or in a gather's table, index 0 stands for all indices.
      for_each_source(op, [&](const View& source) {
        if (op.opcode == Opcode::GATHER && &source == &op.a) return follow(source, Dims::filled(source.rank(), 0));
        if (Box::whole(source.shape).contains(index)) follow(source, index);
      });
    }
  }

  bool has_loose_ends() const { return !wanted_.empty(); }

 private:
  static std::pair<int, int64_t> place(const View& view, const Dims& index) {
    return {view.buffer, view.offset_of(index) * size_of(view.dtype)};
  }
  /// In a sum, the first term stands for all terms.
  void follow_matrices(const MicroOp& op, const Dims& index) {
    const auto [row, column] = matrix_place(op.dst, index);
    if (row >= op.matrix.rows || column >= op.matrix.columns || !op.a.exists()) return;
    if (op.opcode == Opcode::COPY) return follow(op.a, matrix_index(op.a, row, column));
    if (op.opcode == Opcode::IMG2COL) {
      if (const Dims source = patch_source(op, row, column); Box::whole(op.a.shape).contains(source))
        follow(op.a, source);
      return;
    }
    follow(op.dst, index);
    follow(op.a, matrix_index(op.a, row, 0));
    follow(op.b, matrix_index(op.b, 0, column));
  }

  void follow(const View& view, const Dims& index) { wanted_.insert(place(view, index)); }

  std::set<std::pair<int, int64_t>> wanted_;
};

void take_window(const Program& program, const Kernel& kernel, std::span<const std::byte> ub, Candidate& candidate) {
  const View& view = main_view(candidate.instruction.op);
  const UbBuffer& buffer = kernel.ub[view.buffer];
  const int size = size_of(view.dtype);
  ExplainedStep& step = candidate.step;
  step.text = describe(candidate.instruction.op, kernel, program);
  step.line = candidate.instruction.line;
  step.buffer = buffer.name;
  step.byte_offset = buffer.offset + view.offset * size;
  step.strides = view.strides;
  step.dtype = view.dtype;
  step.window = Box::whole(view.shape);
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int64_t length = std::min<int64_t>(view.shape[axis], axis == view.rank() - 1   ? 7
                                                               : axis == view.rank() - 2 ? 3
                                                                                         : 1);
    const int64_t from =
        std::clamp<int64_t>((step.focus ? (*step.focus)[axis] : 0) - length / 2, 0, view.shape[axis] - length);
    step.window = step.window.with(axis, from, from + length);
  }
  const int64_t address = core_addresses(kernel)[view.buffer];
  const View window = view.slice(step.window);
  for_each_index(window.shape, [&](const Dims& index) {
    std::memcpy(&step.elements.emplace_back(), &ub[address + window.offset_of(index) * size], size);
  });
}

/// Runs the writer's kernel on its core, and looks at the UB after each of `steps`.
void watch(const Program& program, const Writer& writer, GlobalMemory& memory, std::deque<Candidate>& steps) {
  auto next = steps.begin();
  step_through(program, writer.kernel, writer.core, memory, [&](const Instruction&, int64_t ordinal, const auto& ub) {
    if (ordinal == next->ordinal) take_window(program, program.kernels[writer.kernel], ub, *next++);
    return next != steps.end();
  });
}

}  // namespace
}  // namespace internal

Explanation explain(const Program& program, const Tensors& inputs, const std::string& tensor, const Dims& index) {
  using namespace internal;
  const int found = program.tensor_named(tensor);
  const TensorType& type = program.tensors[found].type;
  if (index.rank() != type.rank() || !Box::whole(type.shape()).contains(index)) {
    throw Error("", fmt::format("{} has the shape {}, so it has no element {}. Give one index an axis, each from 0.",
                                quote(tensor), to_string(type.shape()), to_string(index)));
  }
  Explanation result;
  result.tensor = tensor;
  result.index = index;
  result.dtype = type.dtype();
  // What an update leaves alone was written for the tensor that it overwrites.
  int written = found;
  Dims stored_index;
  std::optional<Writer> writer;
  for (std::optional<int> next = found; next && !writer; next = program.tensors[written].overwrites) {
    written = program.storage_of(*next);
    stored_index = index_at(position_of(index, type.shape()), program.tensors[written].type.shape());
    writer = last_writer(program, inputs, written, stored_index);
  }
  GlobalMemory memory = memory_before(program, inputs, writer ? writer->kernel : 0);
  if (!writer) {
    result.value = memory.tensor(written).bits(stored_index);
    return result;
  }

  std::deque<Candidate> steps = steps_up_to(program, *writer);
  Tracker tracker;
  tracker.start(steps.back().instruction.op, writer->focus, steps.back().step);
  for (auto step = std::next(steps.rbegin()); step != steps.rend(); ++step)
    tracker.step_back(step->instruction.op, step->step);
  result.tile = steps.back().instruction.tile;
  if (!result.tile) std::erase_if(steps, [](const Candidate& step) { return !step.step.focus; });
  watch(program, *writer, memory, steps);

  result.value = memory.tensor(written).bits(stored_index);
  result.kernel = writer->kernel;
  result.ops = program.kernels[writer->kernel].ops;
  result.core = writer->core;
  result.depends_on_earlier_steps = tracker.has_loose_ends();
  for (Candidate& step : steps) result.steps.push_back(std::move(step.step));
  return result;
}

}  // namespace tilelab
