// The faults that show without running: accesses out of range, and misplaced or overlapping operands.
#include "analysis/range_checks.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "analysis/overlap.hpp"
#include "isa/operands.hpp"
#include "program/routes.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

std::string kernel_place(int kernel_index, const Kernel& kernel, int64_t line) {
  std::string place = kernel.loops ? kernel.loops->file : "";
  if (!place.empty()) place = printable(place) + (line > 0 ? fmt::format(": line {}: ", line) : ": ");
  place += fmt::format("kernel {}", kernel_index);
  return kernel.ops.empty() ? place : fmt::format("{} ({})", place, shortened(kernel.ops.back()));
}

std::string view_problem(const View& view, const Program& program, const Kernel& kernel, bool in_transfer) {
  const KernelLoops& loops = *kernel.loops;
  for (int slot = 0; slot < loops.slots; ++slot) {
    const int index = loops.in_slot(view.buffer, slot);
    if (index >= std::ssize(kernel.ub)) return fmt::format("the kernel has no UB buffer {}", index);
    const UbBuffer& buffer = kernel.ub[index];
    if (!fits_buffer(view, buffer.bytes)) {
      return fmt::format("it reaches outside the {} bytes of the UB buffer {}", grouped(buffer.bytes),
                         quote(buffer.name));
    }
  }
  // Zero strides could otherwise describe endless work on a small buffer.
  if (!in_transfer &&
      volume(view.shape) > std::max(program.machine.ub_bytes(), kernel.ub[loops.in_slot(view.buffer, 0)].bytes))
    return "an operand has more elements than the UB has bytes";
  return {};
}

std::string box_problem(const MicroOp& op, const Box& box, const Program& program) {
  if (op.tensor >= std::ssize(program.tensors)) return fmt::format("the program has no tensor {}", op.tensor);
  const GlobalTensor& tensor = program.tensors[op.tensor];
  const auto named = [&] { return fmt::format("{}, which is {}", quote(tensor.name), to_string(tensor.type)); };
  if (!box.within(tensor.type.padded_shape())) return "it reaches outside the tensor " + named();
  if (global_dtype(op) != tensor.type.dtype()) return "a transfer keeps the dtype of " + named();
  if (op.opcode == Opcode::COPY_OUT && program.tensors[program.storage_of(op.tensor)].is_input) {
    return fmt::format("it writes to {}, and inputs are read-only", quote(tensor.name));
  }
  if (op.opcode == Opcode::COPY_OUT && tensor.view_of) {
    return fmt::format("it writes to the view {}. Store to the tensor that owns it", quote(tensor.name));
  }
  return {};
}

}  // namespace

void fault(const Program& program, int kernel_index, const Kernel& kernel, const Instruction& instruction,
           std::string_view problem) {
  const std::string tile = instruction.tile ? ", tile " + to_string(*instruction.tile) : "";
  throw Fault(fmt::format("{}{}: fault in {}: {}.", kernel_place(kernel_index, kernel, instruction.line), tile,
                          describe(instruction.op, kernel, program), problem));
}

void check_tensors(const Program& program) {
  for (int index = 0; index < std::ssize(program.tensors); ++index) {
    const GlobalTensor& tensor = program.tensors[index];
    if (const int old = tensor.overwrites.value_or(-1);
        tensor.overwrites &&
        (old < 0 || old >= index || tensor.is_input || tensor.view_of || program.tensors[old].type != tensor.type)) {
      throw Error(fmt::format("tensors[{}].overwrites", index),
                  "it must name an earlier tensor of the same type, and this one must be no input or view.");
    }
    if ((tensor.indexes || tensor.seeds_below) && is_float(tensor.type.dtype()))
      throw Error(fmt::format("tensors[{}]", index), "indices are integers. Give it an integer dtype.");
    if (!tensor.view_of) continue;
    const int owner = *tensor.view_of;
    if (owner < 0 || owner >= index || tensor.is_input || program.tensors[owner].view_of ||
        tensor.type.dtype() != program.tensors[owner].type.dtype() ||
        tensor.type.bytes() > program.tensors[owner].type.bytes() ||
        !same_storage_order(program.tensors[owner].type, tensor.type)) {
      throw Error(fmt::format("tensors[{}].view_of", index),
                  "a view is no input. It shares an earlier tensor that is no view, and stores the same elements in "
                  "the same order.");
    }
  }
  for (const ProgramOutput& output : program.outputs) {
    if (output.tensor < 0 || output.tensor >= std::ssize(program.tensors)) {
      throw Error("outputs",
                  fmt::format("{} is tensor {}, which the program lacks.", quote(output.name), output.tensor));
    }
  }
}

void check_kernel(const Program& program, int kernel_index, const Kernel& kernel) {
  const auto refuse = [&](const std::string& problem) {
    throw Fault(fmt::format("{}: fault: {}.", kernel_place(kernel_index, kernel, kernel.line), problem));
  };
  const Machine& machine = program.machine;
  if (!kernel.loops) refuse("it has no instructions");
  const Unit unit = kernel.unit();
  if (kernel.cores < kernel.loops->walks() || kernel.cores > machine.model().cores_of(unit)) {
    refuse(fmt::format("it starts {} cores, but may start {} to {}", kernel.cores, kernel.loops->walks(),
                       machine.model().cores_of(unit)));
  }
  std::vector<const UbBuffer*> by_offset;
  for (const UbBuffer& buffer : kernel.ub) {
    if (buffer.offset % buffer_alignment != 0) {
      refuse(fmt::format("the UB buffer {} starts at byte {}, off its {}-byte block", quote(buffer.name), buffer.offset,
                         buffer_alignment));
    }
    const MemoryRow* memory = machine.model().find_memory(buffer.memory);
    if (memory == nullptr) {
      refuse(fmt::format("the buffer {} lies in {}, which {} lacks. Add it under \"memories\" in the machine's file",
                         quote(buffer.name), quote(buffer.memory), shortened(machine.name())));
    }
    const auto size = static_cast<int64_t>(memory->bytes.value) *
                      (unit == Unit::mixed && buffer.memory.empty() ? vector_cores_of_a_cube : 1);
    if (buffer.offset < 0 || buffer.bytes < 0 || buffer.bytes > size - buffer.offset) {
      refuse(fmt::format("the {0} buffer {1} of {2} bytes at byte {3} lies outside the {0}'s {4} bytes", memory->name,
                         quote(buffer.name), grouped(buffer.bytes), grouped(buffer.offset), grouped(size)));
    }
    by_offset.push_back(&buffer);
  }
  std::ranges::sort(by_offset, {},
                    [](const UbBuffer* buffer) { return std::tie(buffer->memory, buffer->offset, buffer->bytes); });
  for (std::size_t index = 1; index < by_offset.size(); ++index) {
    const UbBuffer& before = *by_offset[index - 1];
    if (before.memory == by_offset[index]->memory && before.offset + before.bytes > by_offset[index]->offset) {
      refuse(fmt::format("the UB buffers {} and {} overlap, which would hide a dependency", quote(before.name),
                         quote(by_offset[index]->name)));
    }
  }
}

void check_ranges(const Program& program, int kernel_index, const Kernel& kernel, const TileClass& tiles, int op) {
  const MicroOp& micro_op = tiles.code->ops[op];
  const auto require_none = [&](const std::string& problem, const TileOffset& offset) {
    if (problem.empty()) return;
    TileRun run{tiles};
    run.offset = offset;
    fault(program, kernel_index, kernel, kernel.loops->instruction(run, 0, op), problem);
  };
  if (tiles.core < 0 || tiles.core >= kernel.cores) {
    require_none(fmt::format("it runs on core {}, but the kernel starts {}", tiles.core, counted(kernel.cores, "core")),
                 {});
  }
  const bool is_transfer = micro_op.tensor >= 0;
  for_each_view(micro_op, [&](const View& view) {
    require_none(view_problem(view, program, kernel, is_transfer && !is_cube_op(micro_op)), {});
  });
  try {
    pipe_of(micro_op, kernel, program.machine);
  } catch (const Error& error) {
    require_none(error.what(), {});
  }
  if (const View& dst = micro_op.dst; dst.exists()) {
    const int64_t room = kernel.ub[kernel.loops->in_slot(dst.buffer, 0)].bytes / size_of(dst.dtype);
    if (volume(dst.shape) > room || repeats_elements(dst))
      require_none("its strides make it write some element twice", {});
    for_each_source(micro_op, [&](const View& source) {
      if (overwrites(micro_op, source))
        require_none("its `dst` partly overlaps a source. Make them the same view, or keep them apart", {});
    });
  }
  if (!is_transfer) return;
  // Boxes move in straight lines, so the first and the last tile bound all others.
  for (const TileOffset& offset : {TileOffset{}, tiles.reach}) {
    const Box box{moved(micro_op.box.origin, tiles.code->offset_maps[op], offset), micro_op.box.shape};
    require_none(box_problem(micro_op, box, program), offset);
  }
}

std::vector<KernelTotals> check_and_total(const Program& program) {
  check_tensors(program);
  std::vector<KernelTotals> all_totals;
  for (int index = 0; index < std::ssize(program.kernels); ++index) {
    const Kernel& kernel = program.kernels[index];
    check_kernel(program, index, kernel);
    kernel.loops->for_each_class([&](const TileClass& tiles) {
      for (int op = tiles.first_op; op < tiles.end_op; ++op) check_ranges(program, index, kernel, tiles, op);
    });
    all_totals.push_back(totals_of(program, kernel));
  }
  return all_totals;
}

}  // namespace tilelab::internal
