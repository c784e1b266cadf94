// The arithmetic operators that are one micro-op an element.
#include <cmath>
#include <cstring>
#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "common.hpp"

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

/// `left` becomes the results. Integers are wider here than any dtype, and wrap when they are narrowed.
template <typename Number>
void apply_plainly(Opcode opcode, std::span<Number> left, const Number* right) {
  using Product = std::conditional_t<std::is_integral_v<Number>, std::uint64_t, Number>;
  const auto each = [&](const auto& function) {
    for (std::size_t at = 0; at < left.size(); ++at) left[at] = static_cast<Number>(function(left[at], right[at]));
  };
  switch (opcode) {
    case Opcode::ADD:
      return each(std::plus<>());
    case Opcode::SUB:
      return each(std::minus<>());
    case Opcode::MUL:
      return each([](Number a, Number b) { return static_cast<Product>(a) * static_cast<Product>(b); });
    case Opcode::DIV:
      return each(std::divides<>());
    case Opcode::MAXIMUM:
      return each([](Number a, Number b) { return a > b || std::isnan(a) ? a : b; });
    case Opcode::MINIMUM:
      return each([](Number a, Number b) { return a < b || std::isnan(a) ? a : b; });
    case Opcode::NEG:
      return each([](Number a, Number) { return -a; });
    case Opcode::ABS:
      return each([](Number a, Number) { return std::abs(a); });
    case Opcode::RELU:
      return each([](Number a, Number) { return a <= 0 ? 0 : a; });
    case Opcode::EXP:
      return each([](Number a, Number) { return std::exp(static_cast<double>(a)); });
    case Opcode::SQRT:
      return each([](Number a, Number) { return std::sqrt(a); });
    default:
      throw InternalError("an elementwise op has no reference");
  }
}

template <typename Number>
void elementwise_reference(Opcode opcode, std::span<const Tensor> inputs, double number, Tensor& result) {
  const DType dtype = result.dtype();
  const bool flat = std::ranges::all_of(inputs, [&](const Tensor& input) { return input.shape() == result.shape(); });
  const Shape shape = flat ? Shape{volume(result.shape())} : result.shape();
  const int last = shape.rank() - 1;
  std::vector<View> views;
  for (const Tensor& input : inputs)
    views.push_back(View::dense(0, dtype, flat ? shape : input.shape()).broadcast_to(shape));
  std::array<std::array<Number, reference_chunk>, 2> numbers{};
  numbers[1].fill(static_cast<Number>(number));
  std::byte* out = result.mutable_bytes().data();

  for_each_index(shape.with(last, 1), [&](const Dims& row) {
    for (int64_t start = 0; start < shape[last]; start += reference_chunk) {
      const int64_t count = std::min(reference_chunk, shape[last] - start);
      for (std::size_t input = 0; input < inputs.size(); ++input) {
        const bool repeats = views[input].strides[last] == 0;
        const std::byte* first = &inputs[input].bytes()[views[input].offset_of(row.with(last, start)) * size_of(dtype)];
        widen(dtype, first, std::span(numbers[input].data(), repeats ? 1 : count));
        if (repeats) std::fill_n(numbers[input].begin(), count, numbers[input][0]);
      }
      const std::span results(numbers[0].data(), count);
      apply_plainly(opcode, results, numbers[1].data());
      narrow(dtype, results, out);
      out += count * size_of(dtype);
    }
  });
}

/// A 16-bit dtype has few values, so a long tensor is quicker looked up than computed.
void tabulated_reference(Opcode opcode, const Tensor& input, double number, Tensor& result) {
  const TensorType all{{1 << 16}, input.dtype()};
  Tensor every_value(all);
  std::ranges::copy(Tensor::arange(all.with_dtype(DType::uint16)).bytes(), every_value.mutable_bytes().begin());
  Tensor answers(all);
  elementwise_reference<float>(opcode, std::span(&every_value, 1), number, answers);
  const std::byte* table = answers.bytes().data();
  const std::span in = input.bytes();
  std::byte* out = result.mutable_bytes().data();
  for (std::size_t at = 0; at < in.size(); at += 2) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &in[at], 2);
    std::memcpy(out + at, table + 2 * bits, 2);
  }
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
  const bool tabulates = is_float(dtype) && size_of(dtype) == 2 && call.inputs().size() == 1 && volume(shape) > 1 << 17;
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
            if (tabulates) return tabulated_reference(opcode, inputs[0], value, result);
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
