// The `where` operator, which selects by the result of a comparison.
#include <fmt/core.h>

#include <cstring>
#include <tilelab/operators.hpp>
#include <tilelab/selection.hpp>

#include "broadcasting/operands.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

void select_plainly(std::vector<Tensor> operands, Tensor& result) {
  for (Tensor& operand : operands) operand = broadcast(operand, result.shape());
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
    std::vector<Tensor> operands(inputs.begin(), inputs.end());
    if (number) operands.insert(operands.begin() + number_at, one_element(*number, dtype));
    select_plainly(std::move(operands), result);
  };
  return operation;
}

}  // namespace

void register_where(Registry& registry) {
  registry.add({.name = "where",
                .summary = "The second input where the first, a bool, holds, and the third elsewhere.",
                .inputs = 3,
                .takes_number = true,
                .bind = bind_where,
                .number_places = {1}});
}

Value where(const Value& condition, const ValueOrNumber& if_true, const ValueOrNumber& if_false) {
  return call_elementwise("where", {condition, if_true, if_false});
}

}  // namespace tilelab
