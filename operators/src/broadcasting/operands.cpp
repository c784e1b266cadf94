// Checks, types and loads the operands of elementwise ops.
#include "broadcasting/operands.hpp"

#include <fmt/core.h>

#include <tilelab/operators.hpp>

namespace tilelab {
namespace {

Shape broadcast_shape(const Shape& left, const Shape& right) {
  const bool left_longer = left.rank() >= right.rank();
  Shape shape = left_longer ? left : right;
  const Shape& other = left_longer ? right : left;
  for (int axis = 0; axis < other.rank(); ++axis) {
    int64_t& extent = shape[axis + shape.rank() - other.rank()];
    if (extent == 1) extent = other[axis];
    if (other[axis] == 1 || other[axis] == extent) continue;
    throw Error(
        "in", fmt::format("{} and {} don't broadcast, as {} meets {}. From the last axis on, sizes must be equal or 1.",
                          to_string(left), to_string(right), extent, other[axis]));
  }
  return shape;
}

}  // namespace

Operation broadcasting_operation(const Call& call, DType dtype) {
  const TensorType& first = call.input();
  Shape shape = first.shape();
  for (const TensorType& input : call.inputs()) shape = broadcast_shape(shape, input.shape());
  Operation operation{.result =
                          first.result(shape, shape == first.shape() ? first.padded_shape() : shape).with_dtype(dtype)};
  for (const TensorType& input : call.inputs()) operation.access.push_back(Access::aligned(input.shape(), shape));
  return operation;
}

DType shared_dtype(const Call& call, std::size_t first) {
  const DType dtype = call.inputs().at(first).dtype();
  for (const TensorType& input : std::span(call.inputs()).subspan(first)) {
    if (input.dtype() == dtype) continue;
    throw Error("in", fmt::format("the inputs are {} and {}. Cast one, so that they share a dtype.", to_string(dtype),
                                  to_string(input.dtype())));
  }
  return dtype;
}

std::optional<Bits> number_operand(const Call& call, DType dtype) {
  if (!call.number_operand()) return std::nullopt;
  try {
    return call.number_operand()->bits(dtype);
  } catch (const Error& error) {
    throw error.under(fmt::format("in[{}]", call.number_at()));
  }
}

View load_broadcast(Tile& tile, int input) {
  return tile.load(input, tile.box_of(input)).broadcast_to(tile.box().shape);
}

View repeated_number(Tile& tile, Bits number, DType dtype) {
  const View one = tile.allocate({}, dtype);
  tile.fill(one, number);
  return one.broadcast_to(tile.box().shape);
}

Value call_elementwise(std::string_view name, const std::vector<ValueOrNumber>& operands, Attributes attributes) {
  return call_with(builtin_operators().find(name), operands, std::move(attributes));
}

Value call_with(const std::shared_ptr<const Operator>& op, const std::vector<ValueOrNumber>& operands,
                Attributes attributes) {
  std::vector<Value> tensors;
  CallOptions options;
  for (const ValueOrNumber& operand : operands) {
    if (const auto* value = std::get_if<Value>(&operand)) {
      tensors.push_back(*value);
      continue;
    }
    if (options.number) throw Error(op->name, "only one operand may be a number. Make the other a tensor.");
    options.number = std::get<Scalar>(operand);
    options.number_at = static_cast<int>(tensors.size());
  }
  return call(op, tensors, std::move(attributes), options);
}

}  // namespace tilelab
