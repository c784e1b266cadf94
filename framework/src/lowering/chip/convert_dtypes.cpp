// Moves arithmetic into a dtype that the chip has, where the values stay the same. What is left runs as a what-if.
#include <cmath>
#include <tilelab/scalar.hpp>
#include <utility>

#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

/// Whether every value of `narrow` is also a value of `wide`.
bool holds(DType wide, DType narrow) {
  if (wide == narrow) return true;
  if (is_float(narrow)) return wide == DType::fp32;
  if (is_float(wide)) return size_of(narrow) < size_of(wide);
  return lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
}

/// Whether casting along `route` gives what one cast from its first dtype to its last would.
bool keeps_values(std::span<const DType> route, bool saturate) {
  const DType from = route.front();
  const DType to = route.back();
  // All the chip's casts to an integer saturate, so none can wrap.
  const bool clamps = !is_float(to) && (is_float(from) || saturate);
  if (!is_float(to) && !clamps && !holds(to, from)) return false;
  bool is_whole = !is_float(from);
  for (std::size_t step = 1; step < route.size(); ++step) {
    const DType next = route[step];
    if (step + 1 == route.size()) break;
    const bool rounds_as_defined = next == DType::fp32 && is_float(to);
    // Once a float is truncated, any dtype that holds the result's whole range loses only what would saturate anyway.
    is_whole = is_whole || !is_float(next);
    const bool saturates_later = clamps && is_whole && holds(next, to);
    if (!holds(next, from) && !rounds_as_defined && !saturates_later) return false;
  }
  return true;
}

/// The dtypes between `from` and `to` on the shortest right route of the chip's casts. None if there is no route.
std::vector<DType> cast_steps(const MachineModel& machine, DType from, DType to, bool saturate) {
  if (machine.has_cast(from, to)) return {};
  for (const DType only : all_dtypes) {
    if (machine.has_cast(from, only) && machine.has_cast(only, to) &&
        keeps_values(std::array{from, only, to}, saturate))
      return {only};
  }
  for (const DType first : all_dtypes) {
    for (const DType second : all_dtypes) {
      if (machine.has_cast(from, first) && machine.has_cast(first, second) && machine.has_cast(second, to) &&
          keeps_values(std::array{from, first, second, to}, saturate)) {
        return {first, second};
      }
    }
  }
  return {};
}

bool is_exact_in_fp16(Bits fp32_bits) {
  std::array<float, 1> number = {static_cast<float>(to_number(fp32_bits, DType::fp32))};
  std::array<std::byte, 2> stored{};
  narrow(DType::fp16, number, stored.data());
  widen(DType::fp16, stored.data(), number);
  return number[0] == to_number(fp32_bits, DType::fp32);
}

/// The dtype in which the chip does `op` with the same result, if that isn't the op's own.
std::optional<DType> working_dtype(const MachineModel& machine, const MicroOp& op) {
  const DType dtype = op.a.dtype;
  const Form form = info(op.opcode).form;
  if (machine.target.rounds_numbers && form == Form::binary && dtype == DType::fp16 && op.number &&
      !is_exact_in_fp16(op.number.value_or(0)))
    return DType::fp32;
  // The chip's reductions keep their dtype, but the reduction opcodes give fp32.
  if (!op.a.exists() || (machine.has_dtype(op.opcode, dtype) && !(is_reduction(form) && dtype != op.dst.dtype)))
    return std::nullopt;
  if (is_float(dtype)) return machine.has_dtype(op.opcode, DType::fp32) ? std::optional(DType::fp32) : std::nullopt;
  // Integer arithmetic would wrap at another width.
  for (const DType wide : {DType::fp16, DType::fp32, DType::int32}) {
    if ((form == Form::compare || form == Form::select) && machine.has_dtype(op.opcode, wide) && holds(wide, dtype))
      return wide;
  }
  // Rounding keeps the order, and is exact around a small number, as when an int64 mask is compared with 0.
  const bool meets_small_number =
      form == Form::compare && op.number && std::abs(to_number(op.number.value_or(0), dtype)) < 0x1p24;
  return meets_small_number && machine.has_dtype(op.opcode, DType::fp32) ? std::optional(DType::fp32) : std::nullopt;
}

class DTypeConverter {
 public:
  DTypeConverter(TileDraft& draft, const MachineModel& machine) : draft_(draft), machine_(machine) {}

  void replace(MicroOp op, const OffsetMap& offset_map) {
    source_ = op.source;
    if (op.opcode == Opcode::CAST) return cast(op.dst, op.a, op.saturate);
    if (is_estimate(op.opcode)) return divide_exactly(op);
    if (op.opcode == Opcode::WHERE) reinterpret(op);
    const std::optional<DType> wide = working_dtype(machine_, op);
    if (!wide) return needs_extreme(op) ? compare_with_extreme(op) : draft_.append(op, offset_map);

    if (op.number && !is_float(op.a.dtype))
      op.number = Scalar(to_number(op.number.value_or(0), op.a.dtype)).bits(arithmetic_dtype(*wide));
    const bool is_square = op.a == op.b;
    op.a = converted(op.a, *wide);
    if (op.b.exists()) op.b = is_square ? op.a : converted(op.b, *wide);
    const View result = op.dst;
    const bool narrows = info(op.opcode).form != Form::compare && result.dtype != *wide;
    if (narrows) op.dst = draft_.allocate(result.shape, *wide);
    draft_.append(op);
    if (narrows) cast(result, op.dst, false);
  }

 private:
  /// 1 / x or 1 / sqrt(x), in fp32 and rounded once.
  void divide_exactly(const MicroOp& op) {
    const auto in_fp32 = [&](const Shape& shape) { return draft_.allocate(shape, DType::fp32); };
    View divisor = op.a.dtype == DType::fp32 ? op.a : converted(op.a, DType::fp32);
    if (op.opcode == Opcode::RSQRT) {
      const View root = in_fp32(divisor.shape);
      draft_.append({.opcode = Opcode::SQRT, .dst = root, .a = std::exchange(divisor, root), .source = source_});
    }
    const View one = in_fp32({});
    const View quotient = op.dst.dtype == DType::fp32 ? op.dst : in_fp32(op.dst.shape);
    draft_.append({.opcode = Opcode::VEC_DUP, .dst = one, .number = Scalar(1).bits(DType::fp32), .source = source_});
    draft_.append(
        {.opcode = Opcode::DIV, .dst = quotient, .a = one.broadcast_to(op.dst.shape), .b = divisor, .source = source_});
    if (quotient != op.dst) cast(op.dst, quotient, false);
  }

  bool needs_extreme(const MicroOp& op) const {
    const auto has = [&](Opcode opcode) { return machine_.has_dtype(opcode, op.a.dtype); };
    return info(op.opcode).form == Form::compare && !has(op.opcode) && !is_float(op.a.dtype) &&
           std::ranges::all_of(std::array{Opcode::MAXIMUM, Opcode::MINIMUM, Opcode::EQUAL, Opcode::NOT_EQUAL}, has);
  }

  /// Builds an ordering from an equality test: a < b exactly if max(a, b) != a, and a <= b exactly if min(a, b) == a.
  void compare_with_extreme(const MicroOp& op) {
    const bool is_strict = op.opcode == Opcode::LESS || op.opcode == Opcode::GREATER;
    MicroOp extreme = op;
    extreme.opcode =
        op.opcode == Opcode::LESS || op.opcode == Opcode::GREATER_EQUAL ? Opcode::MAXIMUM : Opcode::MINIMUM;
    extreme.dst = draft_.allocate(op.dst.shape, op.a.dtype);
    draft_.append(extreme);
    draft_.append({.opcode = is_strict ? Opcode::NOT_EQUAL : Opcode::EQUAL,
                   .dst = op.dst,
                   .a = extreme.dst,
                   .b = op.a,
                   .source = source_});
  }

  /// A selection keeps every bit, so any dtype of the same size serves.
  void reinterpret(MicroOp& op) const {
    for (const DType dtype : {op.a.dtype, DType::fp16, DType::fp32}) {
      if (size_of(dtype) != size_of(op.a.dtype) || !machine_.has_dtype(op.opcode, dtype)) continue;
      op.dst.dtype = op.a.dtype = op.b.dtype = dtype;
      return;
    }
  }

  void cast(View dst, View source, bool saturate) {
    if (dst.dtype == DType::boolean) dst.dtype = DType::uint8;  // the source holds only zeros and ones
    // Between integers of one size, wrapping keeps the bits.
    const bool is_integral = !is_float(source.dtype) && !is_float(dst.dtype);
    if (source.dtype == dst.dtype ||
        (is_integral && size_of(source.dtype) == size_of(dst.dtype) && (!saturate || holds(dst.dtype, source.dtype)))) {
      source.dtype = dst.dtype;
      return draft_.append({.opcode = Opcode::COPY, .dst = dst, .a = source, .source = source_});
    }
    const std::vector<DType> steps = cast_steps(machine_, source.dtype, dst.dtype, saturate);
    for (const DType step : steps) source = converted(source, step, true);
    draft_.append({.opcode = Opcode::CAST,
                   .dst = dst,
                   .a = source,
                   .source = source_,
                   .saturate = (saturate || !steps.empty()) && !is_float(source.dtype) && !is_float(dst.dtype)});
  }

  /// Casts each element once, however often `view` repeats it.
  View converted(View view, DType dtype, bool saturate = false) {
    const Shape shape = view.shape;
    for (int axis = 0; axis < view.rank(); ++axis) view.shape[axis] = view.strides[axis] == 0 ? 1 : shape[axis];
    const View result = draft_.allocate(view.shape, dtype);
    cast(result, view, saturate);
    return result.broadcast_to(shape);
  }

  TileDraft& draft_;
  const MachineModel& machine_;
  int source_ = 0;
};

}  // namespace

void convert_dtypes(TileDraft& draft, const MachineModel& machine) {
  DTypeConverter converter(draft, machine);
  draft.rewrite([&](const MicroOp& op, const OffsetMap& offset_map) { converter.replace(op, offset_map); });
}

}  // namespace tilelab::internal
