// The comparisons, and `where`, which selects by their result.
#include <fmt/core.h>

#include <tilelab/operators.hpp>
#include <tilelab/selection.hpp>

#include "accuracy.hpp"
#include "broadcasting/operands.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

struct Comparison {
  std::string_view name;
  std::string_view sign;
  Opcode opcode;
  /// With the operands swapped.
  Opcode mirrored;
};

constexpr auto comparisons = std::to_array<Comparison>({
    {"equal", "==", Opcode::EQUAL, Opcode::EQUAL},
    {"not_equal", "!=", Opcode::NOT_EQUAL, Opcode::NOT_EQUAL},
    {"less", "<", Opcode::LESS, Opcode::GREATER},
    {"less_equal", "<=", Opcode::LESS_EQUAL, Opcode::GREATER_EQUAL},
    {"greater", ">", Opcode::GREATER, Opcode::LESS},
    {"greater_equal", ">=", Opcode::GREATER_EQUAL, Opcode::LESS_EQUAL},
});

template <typename Number>
bool compares(Opcode opcode, Number left, Number right) {
  switch (opcode) {
    case Opcode::EQUAL:
      return left == right;
    case Opcode::NOT_EQUAL:
      return left != right;
    case Opcode::LESS:
      return left < right;
    case Opcode::LESS_EQUAL:
      return left <= right;
    case Opcode::GREATER:
      return left > right;
    default:
      return left >= right;
  }
}

/// The call's inputs in order, with its number as a tensor of one element among them.
std::vector<Tensor> all_operands(std::span<const Tensor> inputs, std::optional<Bits> number, DType dtype, int number_at,
                                 const Shape& shape) {
  std::vector<Tensor> operands(inputs.begin(), inputs.end());
  if (number) operands.emplace(operands.begin() + number_at, TensorType({}, dtype))->set_bits({}, *number);
  for (Tensor& operand : operands) operand = broadcast(operand, shape);
  return operands;
}

template <typename Number>
void compare_plainly(Opcode opcode, const std::vector<Tensor>& operands, Tensor& result) {
  ElementReader<Number> left(operands[0]);
  ElementReader<Number> right(operands[1]);
  generate<int64_t>(result, [&] { return compares(opcode, left.next(), right.next()); });
}

Operation bind_comparison(const Comparison& comparison, const Call& call) {
  const DType dtype = arithmetic_dtype(shared_dtype(call));
  std::optional<Bits> number = number_operand(call, dtype);
  // As in NumPy and PyTorch, so that an fp16 element set to 0.1 equals 0.1.
  if (number && is_float(dtype)) number = Scalar(rounded(to_number(*number, dtype), shared_dtype(call))).bits(dtype);
  const int number_at = call.number_at();
  Operation operation = broadcasting_operation(call, DType::boolean);
  operation.expand = [=](Tile& tile) {
    const View a = load_broadcast(tile, 0);
    const View b = number ? View() : load_broadcast(tile, 1);
    const View dst = tile.allocate(tile.box().shape, DType::boolean);
    number ? tile.compute_with_number(number_at == 0 ? comparison.mirrored : comparison.opcode, dst, a, *number)
           : tile.compute(comparison.opcode, dst, a, b);
    return dst;
  };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    const auto compare = is_float(dtype) ? compare_plainly<float> : compare_plainly<int64_t>;
    compare(comparison.opcode, all_operands(inputs, number, dtype, number_at, result.shape()), result);
  };
  return operation;
}

void select_plainly(const std::vector<Tensor>& operands, Tensor& result) {
  const std::span conditions = operands[0].bytes();
  const std::array choices = {operands[2].bytes().data(), operands[1].bytes().data()};
  const std::size_t size = size_of(result.dtype());
  std::byte* const out = result.mutable_bytes().data();
  for (std::size_t at = 0; at < conditions.size(); ++at)
    std::memcpy(out + at * size, choices[conditions[at] != std::byte{0} ? 1 : 0] + at * size, size);
}

Operation bind_where(const Call& call) {
  if (call.input().dtype() != DType::boolean)
    throw Error("in", fmt::format("the condition is {}, but must be bool. Compare it, or cast it to bool.",
                                  to_string(call.input().dtype())));
  const DType dtype = shared_dtype(call, 1);
  const std::optional<Bits> number = number_operand(call, dtype);
  const int number_at = call.number_at();
  Operation operation = broadcasting_operation(call, dtype);
  operation.expand = [=](Tile& tile) {
    std::array<View, 3> operands;
    for (int place = 0, input = 0; place < 3; ++place) {
      const bool is_number = number && place == number_at;
      operands[place] = is_number ? repeated_number(tile, *number, dtype) : load_broadcast(tile, input);
      input += is_number ? 0 : 1;
    }
    const View dst = tile.allocate(tile.box().shape, dtype);
    tile.emit({.opcode = Opcode::WHERE, .dst = dst, .a = operands[1], .b = operands[2], .c = operands[0]});
    return dst;
  };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    select_plainly(all_operands(inputs, number, dtype, number_at, result.shape()), result);
  };
  return operation;
}

}  // namespace

void register_selection(Registry& registry) {
  for (const Comparison& comparison : comparisons) {
    registry.add({.name = std::string(comparison.name),
                  .summary = fmt::format("Whether the first input {} the second, as bool.", comparison.sign),
                  .inputs = 2,
                  .takes_number = true,
                  .bind = [&comparison](const Call& call) { return bind_comparison(comparison, call); },
                  .number_places = {0}});
  }
  registry.add({.name = "where",
                .summary = "The second input where the first, a bool, holds, and the third elsewhere.",
                .inputs = 3,
                .takes_number = true,
                .bind = bind_where,
                .number_places = {1}});
}

Value equal(const ValueOrNumber& left, const ValueOrNumber& right) { return call_elementwise("equal", {left, right}); }
Value not_equal(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("not_equal", {left, right});
}
Value less(const ValueOrNumber& left, const ValueOrNumber& right) { return call_elementwise("less", {left, right}); }
Value less_equal(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("less_equal", {left, right});
}
Value greater(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("greater", {left, right});
}
Value greater_equal(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("greater_equal", {left, right});
}

Value where(const Value& condition, const ValueOrNumber& if_true, const ValueOrNumber& if_false) {
  return call_elementwise("where", {condition, if_true, if_false});
}

}  // namespace tilelab
