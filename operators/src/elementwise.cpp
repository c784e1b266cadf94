// The arithmetic operators and the comparisons, each of which maps to one opcode.
#include <cmath>
#include <tilelab/operators.hpp>
#include <tilelab/selection.hpp>

#include "accuracy.hpp"
#include "broadcasting/operands.hpp"
#include "common.hpp"
#include "plain_loops.hpp"

namespace tilelab {
namespace {

struct Elementwise {
  std::string_view name;
  Opcode opcode;
  std::string_view summary;
  /// The opcode that takes the operands the other way round.
  Opcode mirrored = opcode;
};

constexpr auto elementwise_ops = std::to_array<Elementwise>({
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
    {"log", Opcode::LOG, "The natural logarithm. Floats only."},
    {"rsqrt", Opcode::RSQRT, "One over the square root. Floats only."},
    {"reciprocal", Opcode::RECIPROCAL, "One over the input. Floats only."},
    {"floor", Opcode::FLOOR, "Rounds down to a whole number. Floats only."},
    {"ceil", Opcode::CEIL, "Rounds up to a whole number. Floats only."},
    {"round", Opcode::ROUND, "Rounds to the nearest whole number, and a half to the even one. Floats only."},
    {"equal", Opcode::EQUAL, "Whether the first input == the second, as bool."},
    {"not_equal", Opcode::NOT_EQUAL, "Whether the first input != the second, as bool."},
    {"less", Opcode::LESS, "Whether the first input < the second, as bool.", Opcode::GREATER},
    {"less_equal", Opcode::LESS_EQUAL, "Whether the first input <= the second, as bool.", Opcode::GREATER_EQUAL},
    {"greater", Opcode::GREATER, "Whether the first input > the second, as bool.", Opcode::LESS},
    {"greater_equal", Opcode::GREATER_EQUAL, "Whether the first input >= the second, as bool.", Opcode::LESS_EQUAL},
});

/// Integers wrap at 64 bits here, and again when they are narrowed.
template <typename Number>
Number apply_plainly(Opcode opcode, Number a, Number b) {
  using Wrapping = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;
  const auto left = static_cast<Wrapping>(a);
  const auto right = static_cast<Wrapping>(b);
  switch (opcode) {
    case Opcode::ADD:
      return static_cast<Number>(left + right);
    case Opcode::SUB:
      return static_cast<Number>(left - right);
    case Opcode::MUL:
      return static_cast<Number>(left * right);
    case Opcode::DIV:
      return a / b;
    case Opcode::MAXIMUM:
      return a > b || std::isnan(a) ? a : b;
    case Opcode::MINIMUM:
      return a < b || std::isnan(a) ? a : b;
    case Opcode::NEG:
      return static_cast<Number>(-left);
    case Opcode::ABS:
      return std::signbit(a) ? static_cast<Number>(-left) : a;
    case Opcode::RELU:
      return a <= 0 ? 0 : a;
    case Opcode::EXP:
      return static_cast<Number>(std::exp(static_cast<double>(a)));
    case Opcode::SQRT:
      return static_cast<Number>(std::sqrt(a));
    case Opcode::LOG:
      return static_cast<Number>(std::log(static_cast<double>(a)));
    case Opcode::RSQRT:
      return static_cast<Number>(1 / std::sqrt(a));
    case Opcode::RECIPROCAL:
      return 1 / a;
    case Opcode::FLOOR:
      return static_cast<Number>(std::floor(a));
    case Opcode::CEIL:
      return static_cast<Number>(std::ceil(a));
    case Opcode::ROUND:
      return static_cast<Number>(std::nearbyint(a));
    case Opcode::EQUAL:
      return static_cast<Number>(a == b);
    case Opcode::NOT_EQUAL:
      return static_cast<Number>(a != b);
    case Opcode::LESS:
      return static_cast<Number>(a < b);
    case Opcode::LESS_EQUAL:
      return static_cast<Number>(a <= b);
    case Opcode::GREATER:
      return static_cast<Number>(a > b);
    case Opcode::GREATER_EQUAL:
      return static_cast<Number>(a >= b);
    default:
      throw InternalError("an elementwise op has no reference");
  }
}

template <typename Number>
void elementwise_reference(Opcode opcode, std::span<const Tensor> inputs, const Tensor& number, bool number_first,
                           Tensor& result) {
  ElementReader<Number> first(broadcast(inputs[0], result.shape()));
  ElementReader<Number> second(inputs.size() > 1 ? broadcast(inputs[1], result.shape()) : number);
  const Number constant = inputs.size() > 1 ? 0 : second.next();
  const auto next = [&] {
    const Number other = inputs.size() > 1 ? second.next() : constant;
    return number_first ? apply_plainly(opcode, other, first.next()) : apply_plainly(opcode, first.next(), other);
  };
  is_float(result.dtype()) ? generate<float>(result, next) : generate<int64_t>(result, next);
}

/// The instructions take a number on the right only.
void emit_with_number_first(Tile& tile, Opcode opcode, const View& dst, Bits number, const View& operand) {
  if (opcode == Opcode::SUB) {
    const View negated = tile.allocate(dst.shape, dst.dtype);
    tile.compute(Opcode::NEG, negated, operand);
    tile.compute_with_number(Opcode::ADD, dst, negated, number);
  } else if (opcode != Opcode::DIV) {
    tile.compute_with_number(opcode, dst, operand, number);
  } else if (dst.dtype == DType::fp32) {
    tile.compute(opcode, dst, repeated_number(tile, number, DType::fp32), operand);
  } else {
    const View wide = tile.allocate(dst.shape, DType::fp32);
    tile.convert(wide, operand);
    emit_with_number_first(tile, opcode, wide, number, wide);
    tile.convert(dst, wide);
  }
}

Operation bind_elementwise(const Elementwise& op, const Call& call) {
  const Opcode opcode = op.opcode;
  const bool compares = info(opcode).form == Form::compare;
  if (!compares) info(opcode).floats_only ? require_float(call, op.name) : require_arithmetic(call, op.name);
  const DType dtype = shared_dtype(call);
  const DType wide = arithmetic_dtype(dtype);
  Operation operation = broadcasting_operation(call, compares ? DType::boolean : dtype);
  std::optional<Bits> number = number_operand(call, wide);
  // A comparison rounds its number, as NumPy and PyTorch do, so that an fp16 element set to 0.1 equals 0.1.
  if (compares && number && is_float(dtype)) number = Scalar(rounded(to_number(*number, wide), dtype)).bits(wide);
  const bool number_first = number && call.number_at() == 0;
  operation.expand = [=, reads_two = call.inputs().size() > 1](Tile& tile) {
    const View a = load_broadcast(tile, 0);
    const View b = reads_two ? load_broadcast(tile, 1) : View();
    const View dst = tile.allocate(tile.box().shape, compares ? DType::boolean : dtype);
    if (number_first) {
      emit_with_number_first(tile, op.mirrored, dst, *number, a);
    } else {
      number ? tile.compute_with_number(opcode, dst, a, *number) : tile.compute(opcode, dst, a, b);
    }
    return dst;
  };
  operation.reference = [=](std::span<const Tensor> inputs, Tensor& result) {
    const auto reference = is_float(dtype) ? elementwise_reference<float> : elementwise_reference<int64_t>;
    reference(opcode, inputs, one_element(number.value_or(0), wide), number_first, result);
  };
  operation.computes = !compares;
  return operation;
}

}  // namespace

void register_elementwise(Registry& registry) {
  for (const Elementwise& op : elementwise_ops) {
    const bool binary = info(op.opcode).form != Form::unary;
    registry.add({.name = std::string(op.name),
                  .summary = std::string(op.summary),
                  .inputs = binary ? 2 : 1,
                  .takes_number = binary,
                  .bind = [&op](const Call& call) { return bind_elementwise(op, call); },
                  .number_places = {0}});
  }
}

Value add(const Value& left, const ValueOrNumber& right) { return call_elementwise("add", {left, right}); }
Value sub(const Value& left, const ValueOrNumber& right) { return call_elementwise("sub", {left, right}); }
Value mul(const Value& left, const ValueOrNumber& right) { return call_elementwise("mul", {left, right}); }
Value div(const Value& left, const ValueOrNumber& right) { return call_elementwise("div", {left, right}); }
Value maximum(const Value& left, const ValueOrNumber& right) { return call_elementwise("maximum", {left, right}); }
Value minimum(const Value& left, const ValueOrNumber& right) { return call_elementwise("minimum", {left, right}); }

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

Value neg(const Value& input) { return call_elementwise("neg", {input}); }
Value abs(const Value& input) { return call_elementwise("abs", {input}); }
Value relu(const Value& input) { return call_elementwise("relu", {input}); }
Value exp(const Value& input) { return call_elementwise("exp", {input}); }
Value sqrt(const Value& input) { return call_elementwise("sqrt", {input}); }

Value log(const Value& input) { return call_elementwise("log", {input}); }
Value rsqrt(const Value& input) { return call_elementwise("rsqrt", {input}); }
Value reciprocal(const Value& input) { return call_elementwise("reciprocal", {input}); }

Value floor(const Value& input) { return call_elementwise("floor", {input}); }
Value ceil(const Value& input) { return call_elementwise("ceil", {input}); }
Value round(const Value& input) { return call_elementwise("round", {input}); }

Value operator+(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("add", {left, right});
}
Value operator-(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("sub", {left, right});
}
Value operator*(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("mul", {left, right});
}
Value operator/(const ValueOrNumber& left, const ValueOrNumber& right) {
  return call_elementwise("div", {left, right});
}
Value operator-(const Value& input) { return neg(input); }

}  // namespace tilelab
