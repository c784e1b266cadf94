// Plain loops over one row, in the C++ type of each operand.
#include "execution/vector/selection.hpp"

#include <Eigen/Core>

#include "isa/operands.hpp"
#include "support/unaligned.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace {

using SelectionRow = SelectionPlan::Row;
using SelectionRoutine = void (*)(const SelectionRow&, std::byte*, const std::byte*, const std::byte*,
                                  const std::byte*);

enum Outcome : unsigned { is_less = 1, is_equal = 2, is_greater = 4, is_unordered = 8 };

unsigned outcomes_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::EQUAL:
      return is_equal;
    case Opcode::NOT_EQUAL:
      return is_less | is_greater | is_unordered;
    case Opcode::LESS:
      return is_less;
    case Opcode::LESS_EQUAL:
      return is_less | is_equal;
    case Opcode::GREATER:
      return is_greater;
    default:
      return is_greater | is_equal;
  }
}

template <typename Number, typename Left, typename Right>
void compare_row(const SelectionRow& row, std::byte* dst, const std::byte* a, const std::byte* b,
                 const std::byte* /*c*/) {
  const auto [length, steps, outcomes] = row;
  for (int64_t at = 0; at < length; ++at) {
    const auto left = static_cast<Number>(load_unaligned<Left>(a + at * steps[1]));
    const auto right = static_cast<Number>(load_unaligned<Right>(b + at * steps[2]));
    const unsigned outcome = left < right    ? is_less
                             : left == right ? is_equal
                             : left > right  ? is_greater
                                             : is_unordered;
    dst[at * steps[0]] = static_cast<std::byte>((outcome & outcomes) != 0);
  }
}

template <typename Element>
void select_row(const SelectionRow& row, std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c) {
  const auto [length, steps, outcomes] = row;
  for (int64_t at = 0; at < length; ++at) {
    const std::byte* chosen = c[at * steps[3]] != std::byte{0} ? a + at * steps[1] : b + at * steps[2];
    store_unaligned(dst + at * steps[0], load_unaligned<Element>(chosen));
  }
}

SelectionRoutine selection_routine(const MicroOp& op) {
  const DType dtype = op.a.dtype;
  if (op.opcode == Opcode::WHERE) {
    const DType integer = !is_float(dtype) ? dtype : dtype == DType::fp32 ? DType::uint32 : DType::uint16;
    return with_integer_type(integer,
                             []<typename T>(T) -> SelectionRoutine { return select_row<std::make_unsigned_t<T>>; });
  }
  // A number that a float is compared with is in fp32.
  if (dtype == DType::fp32) return compare_row<float, float, float>;
  if (dtype == DType::fp16)
    return op.number ? compare_row<float, Eigen::half, float> : compare_row<float, Eigen::half, Eigen::half>;
  if (dtype == DType::bf16)
    return op.number ? compare_row<float, Eigen::bfloat16, float>
                     : compare_row<float, Eigen::bfloat16, Eigen::bfloat16>;
  return with_integer_type(dtype, []<typename T>(T) -> SelectionRoutine { return compare_row<T, T, T>; });
}

std::array<Dims, 4> byte_strides(const MicroOp& op) {
  std::array<Dims, operand_fields.size()> strides;
  for (std::size_t operand = 0; operand < strides.size(); ++operand) {
    const View& view = op.*operand_fields[operand].view;
    strides[operand] = Dims::filled(op.dst.rank(), 0);
    for (int axis = 0; axis < view.rank(); ++axis) strides[operand][axis] = view.strides[axis] * size_of(view.dtype);
  }
  return strides;
}

}  // namespace

SelectionPlan::SelectionPlan(const MicroOp& op)
    : nest_(op.dst.shape, byte_strides(op)),
      row_{nest_.loops[0].count, nest_.loops[0].strides, outcomes_of(op.opcode)},
      routine_(selection_routine(op)) {
  if (op.number) number_ = op.number.value_or(0);
}

void SelectionPlan::operator()(std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c) const {
  if (number_) b = reinterpret_cast<const std::byte*>(&*number_);
  nest_.for_each_outer(1, [&](const auto& offsets) {
    routine_(row_, dst + offsets[0], a + offsets[1], b + offsets[2], c + offsets[3]);
  });
}

}  // namespace tilelab::internal
