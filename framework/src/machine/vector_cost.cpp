// What a micro-op on the vector pipe costs: a start-up, and cycles for each repeat of 256 bytes. Each row takes whole
// repeats. That holds while the operands are in phase; any other operand is gathered first. docs/chip.md has the rule.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "isa/operands.hpp"
#include "machine/cost.hpp"
#include "machine/planes.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The axis along which the unit works: the last, unless that is a dense column.
int lane_axis(const View& view) {
  int axis = view.rank() - 1;
  while (axis > 0 && view.shape[axis] == 1 && view.is_dense()) --axis;
  return axis;
}

/// A tensor of one element is read into a register, and then costs what a number does.
bool has_number_operand(const MicroOp& op) {
  return info(op.opcode).form == Form::binary && (op.number || is_one_element(op.b) || is_one_element(op.a));
}

DType dtype_of(const MicroOp& op) { return op.a.exists() ? op.a.dtype : op.dst.dtype; }

/// Lowering makes real casts. In a hand-written program, each bf16 operand is priced as converted to or from fp32.
int bf16_conversions(const MachineModel& machine, const MicroOp& op) {
  const Form form = info(op.opcode).form;
  if (op.a.dtype != DType::bf16 || machine.has_dtype(op.opcode, DType::bf16)) return 0;
  if (is_reduction(form)) return 1;
  return op.b.exists() && !has_number_operand(op) ? 3 : 2;
}

int widest_element(const MicroOp& op) {
  int size = 1;
  for_each_view(op, [&](const View& view) { size = std::max(size, size_of(view.dtype)); });
  return is_reduction(info(op.opcode).form) ? size_of(op.a.dtype) : size;
}

/// How a micro-op's operands lie against the blocks of the UB, and the work that results.
struct VectorWork {
  int64_t lanes = 1;
  int64_t elements = 0;
  int64_t rows = 0;
  int64_t repeats = 0;
  bool partial = false;
  /// Elements that are gathered, and blocks that are each spread from one element.
  int64_t gathered = 0;
  int64_t spread = 0;
  /// The repeats of sources from which every second or fourth element is picked.
  int64_t picked = 0;
  /// By source, whether it is gathered.
  std::array<bool, source_fields.size()> is_gathered{};
  /// If a copy can use the transposing instruction in place of its gather: the bytes that it then turns.
  int64_t transposed_bytes = 0;
};

class WorkCounter : public VectorWork {
 public:
  WorkCounter(const MachineModel& machine, const MicroOp& op)
      : machine_(machine),
        block_(machine.block()),
        size_(bf16_conversions(machine, op) > 0 ? size_of(DType::fp32) : widest_element(op)) {
    lanes = std::max<int64_t>(1, static_cast<int64_t>(machine.repeat_bytes.value) / size_);
    const Form form = info(op.opcode).form;
    if (is_reduction(form)) {
      add_reduction(op.a);
    } else if (form == Form::pad) {
      add_fill(op.dst);
      add_elementwise({.opcode = Opcode::COPY, .dst = op.dst.slice({op.at, op.a.shape}), .a = op.a});
    } else if (form == Form::gather) {
      add_elementwise({.opcode = Opcode::ABS, .dst = op.dst, .a = op.b});  // `a` is read wherever it lies
    } else {
      add_elementwise(op);
    }
  }

 private:
  /// Whether every row along `axis` starts at the same place in a block.
  bool has_even_rows(const View& view, int axis) const {
    for (int other = 0; other < view.rank(); ++other) {
      const int64_t stride = view.strides[other];
      if (view.shape[other] > 1 && (other == axis ? stride != 1 : stride * size_of(view.dtype) % block_ != 0))
        return false;
    }
    return true;
  }

  void add_rows(int64_t count, int64_t length) {
    elements += count * length;
    rows += count;
    repeats += count * ceil_div(length, lanes);
    partial = partial || length % lanes != 0;
  }

  /// `view` has even rows, or is dense.
  void add_as_written(const View& view, int axis) {
    const int64_t length = axis < 0 ? 1 : view.shape[axis];
    const int64_t count = volume(view.shape) / length;
    const int64_t block_lanes = std::max<int64_t>(1, block_ / size_);
    if (length > block_lanes) return add_rows(count, length);
    // The blocks of a repeat have a stride of their own, so rows of one block share repeats.
    add_rows(1, count * (has_even_rows(view, axis) ? block_lanes : length));
    elements -= has_even_rows(view, axis) ? count * (block_lanes - length) : 0;
  }

  void add_fill(const View& dst) {
    if (dst.is_dense()) return add_rows(1, volume(dst.shape));
    add_elementwise({.opcode = Opcode::VEC_DUP, .dst = dst});
  }

  void add_reduction(const View& terms) {
    const int last = terms.rank() - 1;
    add_rows(volume(terms.shape) / terms.shape[last], terms.shape[last]);
    is_gathered[0] = !has_even_rows(terms, last);
    if (is_gathered[0]) gathered += volume(terms.shape);
  }

  /// The repeats that picking `source` by a pattern takes. 0 if there is no pattern, or if a gather is quicker.
  int64_t picking_repeats(const View& dst, const View& source, int axis) const {
    const int64_t step = source.strides[axis];
    const int size = size_of(source.dtype);
    if (dst.shape[axis] == 1 || !has_pick_pattern(step, source.dtype) || source.offset * size % block_ >= step * size ||
        !has_even_rows(source.slice(axis, 0, 1), axis) || dst.offset * size_of(dst.dtype) % block_ != 0 ||
        !(dst.is_dense() || has_even_rows(dst, axis)))
      return 0;
    const int64_t count = volume(dst.shape);
    const int64_t passes = count / dst.shape[axis] *
                           ceil_div(dst.shape[axis] * step * size, static_cast<int64_t>(machine_.repeat_bytes.value));
    const bool pays = real(passes) * machine_.pick_per_repeat.value < real(count) * machine_.gather_per_element.value;
    return pays || machine_.target.needs_planes ? passes : 0;
  }

  void add_elementwise(const MicroOp& op) {
    const View& dst = op.dst;
    const int axis = lane_axis(dst);
    const bool is_even = has_even_rows(dst, axis);
    const int64_t count = volume(dst.shape);
    int gathers = 0;
    for (std::size_t index = 0; index < source_fields.size(); ++index) {
      const View& source = op.*source_fields[index].view;
      if (!source.exists() || is_one_element(source)) continue;
      if (source.strides[axis] == 0 && dst.shape[axis] > 1 && is_even) {
        spread += count / dst.shape[axis];
        continue;
      }
      if (const int64_t passes = picking_repeats(dst, source, axis); passes > 0) {
        picked += passes;
        if (info(op.opcode).form != Form::copy) continue;
        elements += count;  // the pick is the copy
        return;
      }
      const bool is_alike = (is_even && has_even_rows(source, axis)) || (dst.is_dense() && source.is_dense());
      is_gathered[index] =
          !is_alike || (source.offset - dst.offset) % std::max<int64_t>(1, block_ / widest_element(op)) != 0;
      gathers += is_gathered[index] ? 1 : 0;
    }
    if (!is_even && !dst.is_dense()) gathers = std::max(gathers, 1);
    if (gathers == 0) return add_as_written(dst, axis);
    gathered += gathers * count;
    if (info(op.opcode).form != Form::copy) return add_rows(1, count);
    elements += count;  // the gather is the copy
    if (is_even) consider_transposing(dst, op.a, axis);
  }

  void consider_transposing(const View& dst, const View& source, int axis) {
    const int size = size_of(dst.dtype);
    if (source.offset * size % block_ != 0 || dst.offset * size % block_ != 0) return;
    for (int other = 0; other < source.rank(); ++other) {
      if (other == axis || source.shape[other] == 1 || !has_even_rows(source, other)) continue;
      const int64_t side = transpose_side(DType::fp16);
      const Shape squares =
          dst.shape.with(axis, round_up(dst.shape[axis], side)).with(other, round_up(dst.shape[other], side));
      transposed_bytes = volume(squares) * size;
    }
  }

  const MachineModel& machine_;
  int64_t block_;
  int size_;
};

bool transposes(const MachineModel& machine, const VectorWork& work) {
  const double turning = real(work.transposed_bytes) / machine.transpose_bytes_per_cycle.value;
  return turning > 0 && turning < real(work.gathered) * machine.gather_per_element.value;
}

double value_of(const std::optional<Parameter>& term) { return term ? term->value : 0; }

}  // namespace

/// A dtype that the chip lacks borrows the usual terms, marked as assumed.
InstructionCosts costs_of(const MachineModel& machine, const MicroOp& op, bool with_number) {
  const CostsByDType& table = machine.instructions[index_of(op.opcode)][with_number ? 1 : 0];
  const auto own = table.own.find(dtype_of(op));
  const bool exists = op.opcode == Opcode::CAST ? machine.has_cast(op.a.dtype, op.dst.dtype)
                                                : machine.has_dtype(op.opcode, dtype_of(op));
  InstructionCosts costs = table.usual;
  for (const auto term : instruction_terms) {
    if (costs.*term && !exists) (costs.*term)->source = Source::assumed;
    if (own != table.own.end() && own->second.*term) costs.*term = own->second.*term;
  }
  return costs;
}

int64_t whole_cycles(double cycles) {
  constexpr double rounding_noise = 1e-7;
  return std::max<int64_t>(1, static_cast<int64_t>(std::ceil(cycles - rounding_noise)));
}

Cost vector_cost(const MachineModel& machine, const MicroOp& op) {
  const bool with_number = has_number_operand(op);
  const InstructionCosts costs = costs_of(machine, op, with_number);
  if (!costs.startup && !costs.per_repeat && !costs.per_row && !costs.per_element) {
    throw Error("machine",
                fmt::format("{} has no cost for {} in {}. Add one under \"instructions\" in its file.",
                            quote(machine.name), instruction_name(op.opcode, with_number), to_string(dtype_of(op))));
  }
  Cost cost;
  const std::optional<Planes> planes = machine.target.needs_planes ? planes_of(machine, op) : std::nullopt;
  const double instructions = planes ? real(planes->instructions) : 1;
  if (planes && planes->reading == Reading::element) cost.add(machine.scalar_handover, instructions, Cause::startup);
  if (planes && planes->reading == Reading::scalar && op.opcode != Opcode::IOTA) {
    cost.add(machine.scalar_handover, 1, Cause::startup);
    cost.add(machine.scalar_per_element, real(volume(op.dst.shape)), Cause::strides);
    return cost;
  }
  const WorkCounter work(machine, op);
  cost.add(costs.startup, instructions, Cause::startup);
  cost.add(costs.per_repeat, real(work.repeats));
  cost.add(costs.per_row, real(work.rows));
  cost.add(costs.per_element, real(work.elements));
  if (work.partial && costs.per_repeat) cost.add(machine.partial_row, 1, Cause::startup);
  cost.add(machine.bf16_conversion, real(work.repeats * bf16_conversions(machine, op)));
  cost.add(machine.row_broadcast,
           real(ceil_div(work.spread * machine.block(), static_cast<int64_t>(machine.repeat_bytes.value))),
           Cause::strides);
  cost.add(machine.pick_per_repeat, real(work.picked), Cause::strides);

  if (planes ? planes->reading == Reading::transposed : transposes(machine, work)) {
    cost.add(real(work.transposed_bytes) / machine.transpose_bytes_per_cycle.value,
             machine.transpose_bytes_per_cycle.source);
  } else if (!planes) {
    cost.add(machine.gather_per_element, real(work.gathered), Cause::strides);
  }
  return cost;
}

Gathers gathers_of(const MachineModel& machine, const MicroOp& op) {
  if (is_transfer(op.opcode)) return {};
  const WorkCounter work(machine, op);
  if (work.gathered == 0 || transposes(machine, work)) return {};
  constexpr int offset_bytes = 4;
  // An element of 64 bits is gathered in two halves.
  Gathers gathers{.table_bytes = work.gathered * std::max(offset_bytes, size_of(dtype_of(op))),
                  .of_bytes = size_of(dtype_of(op)) == 1 && only_moves(info(op.opcode).form),
                  .sources = work.is_gathered};
  for (std::size_t index = 0; index < source_fields.size(); ++index)
    gathers.of_bytes |= work.is_gathered[index] && size_of((op.*source_fields[index].view).dtype) == 1;
  return gathers;
}

int64_t scratch_bytes(const MachineModel& machine, const MicroOp& op) {
  if (!machine.target.needs_planes) return gathers_of(machine, op).table_bytes;
  return planes_of(machine, op).value_or(Planes()).scratch_bytes;
}

Lanes vector_lanes(const MachineModel& machine, const MicroOp& op) {
  const WorkCounter work(machine, op);
  return {real(work.elements), real(std::max(work.elements, work.repeats * work.lanes))};
}

double least_cycles_per_element(const MachineModel& machine, const MicroOp& op) {
  const Form form = info(op.opcode).form;
  if (!is_elementwise(form)) return 0;
  const double lanes = machine.repeat_bytes.value / widest_element(op);
  const auto rate = [&](bool with_number) {
    const InstructionCosts costs = costs_of(machine, op, with_number);
    return value_of(costs.per_repeat) / lanes + value_of(costs.per_element);
  };
  const auto repeats = [](const View& view) { return view.exists() && std::ranges::count(view.strides, 0) > 0; };
  const double own = rate(has_number_operand(op));
  // In another tile, a broadcast operand may be a single element.
  return form == Form::binary && (repeats(op.a) || repeats(op.b)) ? std::min(own, rate(true)) : own;
}

}  // namespace tilelab::internal
