// The arithmetic operators that are one micro-op an element.
#include <cmath>
#include <cstring>
#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

struct Elementwise {
  std::string_view name;
  Opcode opcode;
  std::string_view summary;
};

constexpr std::array<Elementwise, 11> elementwise_ops = {{
    {"add", Opcode::ADD, "The sum of two inputs."},
    {"sub", Opcode::SUB, "The first input less the second."},
    {"mul", Opcode::MUL, "The product of two inputs."},
    {"div", Opcode::DIV, "The first input over the second. Floats only."},
    {"maximum", Opcode::MAXIMUM, "The larger of two inputs. NaN propagates."},
    {"minimum", Opcode::MINIMUM, "The smaller of two inputs. NaN propagates."},
    {"neg", Opcode::NEG, "Negates."},
    {"abs", Opcode::ABS, "The absolute value."},
    {"relu", Opcode::RELU, "The larger of the input and 0. NaN propagates."},
    {"exp", Opcode::EXP, "The exponential. Floats only."},
    {"sqrt", Opcode::SQRT, "The square root. Floats only."},
}};

Shape broadcast_shape(const TensorType& left, const TensorType& right) {
  if (left.dtype() != right.dtype()) {
    throw Error("in", fmt::format("the inputs are {} and {}. Cast one, so that they share a dtype.",
                                  to_string(left.dtype()), to_string(right.dtype())));
  }
  const bool left_longer = left.rank() >= right.rank();
  Shape shape = (left_longer ? left : right).shape();
  const Shape& other = (left_longer ? right : left).shape();
  for (int axis = 0; axis < other.rank(); ++axis) {
    int64_t& extent = shape[axis + shape.rank() - other.rank()];
    if (extent == 1) extent = other[axis];
    if (other[axis] == 1 || other[axis] == extent) continue;
    throw Error(
        "in", fmt::format("{} and {} don't broadcast, as {} meets {}. From the last axis on, sizes must be equal or 1.",
                          to_string(left.shape()), to_string(right.shape()), extent, other[axis]));
  }
  return shape;
}

View load_broadcast(Tile& tile, int input, const Access& access) {
  Box box = Box::whole(Shape::filled(access.axes.rank(), 1));
  for (int axis = 0; axis < box.rank(); ++axis) {
    const auto over = static_cast<int>(access.axes[axis]);
    if (over != Access::fixed) box = box.with(axis, tile.box().origin[over], tile.box().end(over));
  }
  return tile.load(input, box).broadcast_to(tile.box().shape);
}

/// Integers are wider here than any dtype, and wrap when they are narrowed.
template <typename Number>
Number apply_plainly(Opcode opcode, Number a, Number b) {
  using Product = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;
  switch (opcode) {
    case Opcode::ADD:
      return a + b;
    case Opcode::SUB:
      return a - b;
    case Opcode::MUL:
      return static_cast<Number>(static_cast<Product>(a) * static_cast<Product>(b));
    case Opcode::DIV:
      return a / b;
    case Opcode::MAXIMUM:
      return a > b || std::isnan(a) ? a : b;
    case Opcode::MINIMUM:
      return a < b || std::isnan(a) ? a : b;
    case Opcode::NEG:
      return -a;
    case Opcode::ABS:
      return std::abs(a);
    case Opcode::RELU:
      return a <= 0 ? 0 : a;
    case Opcode::EXP:
      return static_cast<Number>(std::exp(static_cast<double>(a)));
    case Opcode::SQRT:
      return static_cast<Number>(std::sqrt(a));
    default:
      throw InternalError("an elementwise op has no reference");
  }
}

template <typename Number>
void elementwise_reference(Opcode opcode, std::span<const Tensor> inputs, double number, Tensor& result) {
  ElementReader<Number> left(broadcast(inputs[0], result.shape()));
  std::optional<ElementReader<Number>> right;
  if (inputs.size() > 1) right.emplace(broadcast(inputs[1], result.shape()));
  generate<Number>(
      result, [&] { return apply_plainly(opcode, left.next(), right ? right->next() : static_cast<Number>(number)); });
}

std::optional<Bits> number_operand(const Call& call) {
  if (!call.number_operand()) return std::nullopt;
  try {
    return call.number_operand()->bits(arithmetic_dtype(call.input().dtype()));
  } catch (const Error& error) {
    throw error.under("in[1]");
  }
}

Operation bind_elementwise(const Elementwise& op, const Call& call) {
  const TensorType& first = call.input();
  const DType dtype = first.dtype();
  const Opcode opcode = op.opcode;
  if (info(opcode).floats_only) require_float(call, op.name);
  const Shape shape = broadcast_shape(first, call.inputs().back());
  const std::optional<Bits> number = number_operand(call);
  std::vector<Access> access;
  for (const TensorType& input : call.inputs()) access.push_back(Access::aligned(input.shape(), shape));
  const auto reference = is_float(dtype) ? elementwise_reference<float> : elementwise_reference<int64_t>;
  return {
      .result = first.result(shape, shape == first.shape() ? first.padded_shape() : shape),
      .expand =
          [=](Tile& tile) {
            const View a = load_broadcast(tile, 0, access[0]);
            const View b = access.size() > 1 ? load_broadcast(tile, 1, access[1]) : View();
            const View dst = tile.allocate(tile.box().shape, dtype);
            tile.emit({.opcode = opcode, .dst = dst, .a = a, .b = b, .number = number});
            return dst;
          },
      .reference =
          [=](std::span<const Tensor> inputs, Tensor& result) {
            const double value = to_number(number.value_or(0), arithmetic_dtype(dtype));
            reference(opcode, inputs, value, result);
          },
      .access = access,
      .computes = true,
  };
}

Value call_binary(std::string_view name, const Value& left, const ValueOrNumber& right) {
  const auto op = builtin_operators().find(name);
  if (const auto* number = std::get_if<Scalar>(&right)) return call(op, {left}, {}, {.number = *number});
  return call(op, {left, std::get<Value>(right)});
}

Value call_unary(std::string_view name, const Value& input) { return call(builtin_operators().find(name), {input}); }

}  // namespace

void register_elementwise(Registry& registry) {
  for (const Elementwise& op : elementwise_ops) {
    const bool binary = info(op.opcode).form == Form::binary;
    registry.add({.name = std::string(op.name),
                  .summary = std::string(op.summary),
                  .inputs = binary ? 2 : 1,
                  .takes_number = binary,
                  .bind = [&op](const Call& call) { return bind_elementwise(op, call); }});
  }
}

Value add(const Value& left, const ValueOrNumber& right) { return call_binary("add", left, right); }
Value sub(const Value& left, const ValueOrNumber& right) { return call_binary("sub", left, right); }
Value mul(const Value& left, const ValueOrNumber& right) { return call_binary("mul", left, right); }
Value div(const Value& left, const ValueOrNumber& right) { return call_binary("div", left, right); }
Value maximum(const Value& left, const ValueOrNumber& right) { return call_binary("maximum", left, right); }
Value minimum(const Value& left, const ValueOrNumber& right) { return call_binary("minimum", left, right); }
Value neg(const Value& input) { return call_unary("neg", input); }
Value abs(const Value& input) { return call_unary("abs", input); }
Value relu(const Value& input) { return call_unary("relu", input); }
Value exp(const Value& input) { return call_unary("exp", input); }
Value sqrt(const Value& input) { return call_unary("sqrt", input); }

}  // namespace tilelab
