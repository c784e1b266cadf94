// What a micro-op on the vector pipe costs.
#include <fmt/core.h>

#include <cmath>
#include <tilelab/error.hpp>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "machine/cost.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

int64_t row_length(const View& view) { return view.rank() == 0 ? 1 : view.shape[view.rank() - 1]; }
int64_t row_stride(const View& view) { return row_length(view) == 1 ? 1 : view.strides[view.rank() - 1]; }

bool is_one_element(const View& view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != 0) return false;
  }
  return true;
}

bool is_elementwise(Form form) { return form == Form::cast || form == Form::unary || form == Form::binary; }

/// A tensor of one element is read into a register, and then costs what a number does.
bool has_number_operand(const MicroOp& op) {
  return info(op.opcode).form == Form::binary && (op.number || is_one_element(op.b) || is_one_element(op.a));
}

/// The unit has no bf16 arithmetic, so each such operand is converted to or from fp32.
int bf16_conversions(const MicroOp& op) {
  const Form form = info(op.opcode).form;
  if (op.a.dtype != DType::bf16) return 0;
  if (is_reduction(form)) return 1;
  if (form == Form::unary) return 2;
  if (form == Form::binary) return has_number_operand(op) ? 2 : 3;
  return 0;
}

int64_t lanes_per_repeat(const MachineModel& machine, const MicroOp& op) {
  int size = size_of(is_reduction(info(op.opcode).form) ? op.a.dtype : op.dst.dtype);
  if (op.a.exists()) size = std::max(size, size_of(op.a.dtype));
  if (bf16_conversions(op) > 0) size = size_of(DType::fp32);
  return static_cast<int64_t>(machine.repeat_bytes.value) / size;
}

/// Rows shorter than a block can't each start on one, so they run as one long row if they lie back to back.
bool runs_as_one_row(const MicroOp& op) {
  const auto flat = [](const View& view) { return !view.exists() || view.is_dense() || is_one_element(view); };
  const Form form = info(op.opcode).form;
  return form != Form::pad && !is_reduction(form) && row_length(op.dst) * size_of(op.dst.dtype) < block_bytes &&
         flat(op.dst) && flat(op.a) && flat(op.b);
}

struct VectorWork {
  int64_t elements = 0;
  int64_t rows = 0;
  int64_t repeats = 0;
  bool partial = false;

  void add(const View& view, int64_t lanes, bool one_row) {
    const int64_t count = volume(view.shape);
    const int64_t length = one_row ? count : row_length(view);
    elements += count;
    rows += count / length;
    repeats += count / length * ceil_div(length, lanes);
    partial = partial || length % lanes != 0;
  }
};

VectorWork vector_work(const MachineModel& machine, const MicroOp& op) {
  const Form form = info(op.opcode).form;
  const int64_t lanes = lanes_per_repeat(machine, op);
  VectorWork work;
  work.add(is_reduction(form) ? op.a : op.dst, lanes, runs_as_one_row(op));
  if (form == Form::pad) work.add(op.a, lanes, false);  // a fill, then a copy
  return work;
}

const InstructionCosts& costs_of(const MachineModel& machine, Opcode opcode, bool with_number) {
  return machine.instructions[index_of(opcode)][with_number ? 1 : 0];
}

double value_of(const std::optional<Parameter>& term) { return term ? term->value : 0; }

}  // namespace

int64_t whole_cycles(double cycles) {
  constexpr double rounding_noise = 1e-7;
  return std::max<int64_t>(1, static_cast<int64_t>(std::ceil(cycles - rounding_noise)));
}

Cost vector_cost(const MachineModel& machine, const MicroOp& op) {
  const bool with_number = has_number_operand(op);
  const InstructionCosts& costs = costs_of(machine, op.opcode, with_number);
  if (!costs.startup && !costs.per_repeat && !costs.per_row && !costs.per_element) {
    throw Error("machine", fmt::format("{} has no cost for {}. Add one under \"instructions\" in its file.",
                                       quote(machine.name), instruction_name(op.opcode, with_number)));
  }
  const VectorWork work = vector_work(machine, op);
  Cost cost;
  cost.add(costs.startup, 1, Cause::startup);
  cost.add(costs.per_repeat, real(work.repeats));
  cost.add(costs.per_row, real(work.rows));
  cost.add(costs.per_element, real(work.elements));
  if (work.partial && costs.per_repeat) cost.add(machine.partial_row, 1, Cause::startup);
  cost.add(machine.bf16_conversion, real(work.repeats * bf16_conversions(op)));
  for_each_view(op, [&](const View& view) {
    if (row_stride(view) == 1 || is_one_element(view)) return;
    if (row_stride(view) == 0) {
      cost.add(machine.row_broadcast, real(work.repeats), Cause::strides);
    } else {
      cost.add(machine.gather_per_element, real(volume(view.shape)), Cause::strides);
    }
  });
  return cost;
}

Lanes vector_lanes(const MachineModel& machine, const MicroOp& op) {
  const VectorWork work = vector_work(machine, op);
  return {real(work.elements), real(work.repeats * lanes_per_repeat(machine, op))};
}

double least_cycles_per_element(const MachineModel& machine, const MicroOp& op) {
  const Form form = info(op.opcode).form;
  if (!is_elementwise(form)) return 0;
  const double lanes = real(lanes_per_repeat(machine, op));
  const auto rate = [&](bool with_number, int conversions) {
    const InstructionCosts& costs = costs_of(machine, op.opcode, with_number);
    return (value_of(costs.per_repeat) + conversions * machine.bf16_conversion.value) / lanes +
           value_of(costs.per_element);
  };
  const double own = rate(has_number_operand(op), bf16_conversions(op));
  const bool broadcasts = form == Form::binary && !op.number && !(op.a.is_dense() && op.b.is_dense());
  // In another tile, a broadcast operand may be a single element.
  return broadcasts ? std::min(own, rate(true, std::min(bf16_conversions(op), 2))) : own;
}

}  // namespace tilelab::internal
