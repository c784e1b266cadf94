// Moves arithmetic into a dtype that the chip has, where the values stay the same. What is left runs as a what-if.
#include "isa/operands.hpp"
#include "lowering/chip/chip_pass.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

/// Whether every value of `narrow` is one of `wide`.
bool holds(DType wide, DType narrow) {
  if (wide == narrow) return true;
  if (is_float(narrow)) return wide == DType::fp32;
  if (is_float(wide)) return size_of(narrow) < size_of(wide);
  return lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
}

/// Whether casting along `route` gives what one cast from its first dtype to its last would.
bool keeps_values(std::span<const DType> route) {
  const DType from = route.front();
  const DType to = route.back();
  // An integer that doesn't fit wraps, while all the chip's casts saturate.
  if (!is_float(from) && !is_float(to) && !holds(to, from)) return false;
  bool is_whole = !is_float(from);
  for (std::size_t step = 1; step < route.size(); ++step) {
    const DType next = route[step];
    if (!is_float(route[step - 1]) && !is_float(next) && !holds(next, route[step - 1])) return false;
    if (step + 1 == route.size()) break;
    const bool rounds_as_defined = next == DType::fp32 && is_float(to);
    // Once a float is truncated, any dtype that holds the result's whole range loses only what would saturate anyway.
    is_whole = is_whole || !is_float(next);
    const bool saturates_later = is_float(from) && !is_float(to) && is_whole && holds(next, to);
    if (!holds(next, from) && !rounds_as_defined && !saturates_later) return false;
  }
  return true;
}

/// The dtypes between `from` and `to` on the shortest right route of the chip's casts. None if there is no route.
std::vector<DType> cast_steps(const MachineModel& machine, DType from, DType to) {
  if (machine.has_cast(from, to)) return {};
  for (const DType only : every_dtype) {
    if (machine.has_cast(from, only) && machine.has_cast(only, to) && keeps_values(std::array{from, only, to}))
      return {only};
  }
  for (const DType first : every_dtype) {
    for (const DType second : every_dtype) {
      if (machine.has_cast(from, first) && machine.has_cast(first, second) && machine.has_cast(second, to) &&
          keeps_values(std::array{from, first, second, to})) {
        return {first, second};
      }
    }
  }
  return {};
}

class DTypeConverter {
 public:
  DTypeConverter(TileDraft& draft, const MachineModel& machine) : draft_(draft), machine_(machine) {}

  void replace(MicroOp op, const OffsetMap& offset_map) {
    source_ = op.source;
    if (op.opcode == Opcode::CAST) return cast(op.dst, op.a);
    const bool reduces = is_reduction(info(op.opcode).form);
    // The chip's reductions keep their dtype, and ours give fp32.
    const bool widens = op.a.exists() && is_float(op.a.dtype) && machine_.has_dtype(op.opcode, DType::fp32) &&
                        (!machine_.has_dtype(op.opcode, op.a.dtype) || (reduces && op.a.dtype != op.dst.dtype));
    if (!widens) return draft_.append(op, offset_map);

    View first;
    View first_wide;
    for_each_source(op, [&](View& view) {
      if (!is_float(view.dtype)) return;
      if (view != first) first_wide = converted(first = view, DType::fp32);
      view = first_wide;
    });
    const View result = op.dst;
    const bool narrows = is_float(result.dtype) && result.dtype != DType::fp32;
    if (narrows) op.dst = draft_.allocate(result.shape, DType::fp32);
    draft_.append(op);
    if (narrows) cast(result, op.dst);
  }

 private:
  void cast(const View& dst, View source) {
    // Between integers of one size, wrapping keeps the bits.
    if (source.dtype == dst.dtype ||
        (!is_float(source.dtype) && !is_float(dst.dtype) && size_of(source.dtype) == size_of(dst.dtype))) {
      source.dtype = dst.dtype;
      return draft_.append({.opcode = Opcode::COPY, .dst = dst, .a = source, .source = source_});
    }
    for (const DType step : cast_steps(machine_, source.dtype, dst.dtype)) source = converted(source, step);
    draft_.append({.opcode = Opcode::CAST, .dst = dst, .a = source, .source = source_});
  }

  /// Casts each element once, however often `view` repeats it.
  View converted(View view, DType dtype) {
    const Shape shape = view.shape;
    for (int axis = 0; axis < view.rank(); ++axis) view.shape[axis] = view.strides[axis] == 0 ? 1 : shape[axis];
    const View result = draft_.allocate(view.shape, dtype);
    draft_.append({.opcode = Opcode::CAST, .dst = result, .a = view, .source = source_});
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
