// The table of the elementwise ops that are folded, on integers and floats alike.
#include <cmath>

#include "onnx/folding.hpp"

namespace tilelab::internal::model {
namespace {

/// A type that holds every int64 and every double exactly.
using Exact = long double;

std::optional<Exact> exact(const Element& element) {
  if (const auto* whole = std::get_if<int64_t>(&element)) return static_cast<Exact>(*whole);
  if (const auto* real = std::get_if<double>(&element)) return *real;
  return std::nullopt;
}

Element stored_as(Exact number, int64_t type) {
  if (type == double_code) return static_cast<double>(number);
  if (type == bool_code) return int64_t{number != 0};
  const std::optional<DType> dtype = dtype_of(type);
  if (!dtype) return {};
  if (is_float(*dtype)) {
    const auto single = static_cast<float>(number);
    Bits bits = 0;
    narrow(*dtype, std::span(&single, 1), reinterpret_cast<std::byte*>(&bits));
    return to_number(bits, *dtype);
  }
  number = std::trunc(number);
  const bool fits = number >= static_cast<Exact>(lowest(*dtype)) && number <= static_cast<Exact>(highest(*dtype));
  return fits ? Element(static_cast<int64_t>(number)) : Element();
}

struct Arithmetic {
  /// A unary op ignores its second operand. An op of several inputs is folded from the left.
  Exact (*apply)(Exact, Exact);
  bool gives_bool = false;
};

const std::map<std::string, Arithmetic>& arithmetic() {
  static const std::map<std::string, Arithmetic> table = {
      {"Neg", {[](Exact a, Exact) { return -a; }}},
      {"Abs", {[](Exact a, Exact) { return std::abs(a); }}},
      {"Sign", {[](Exact a, Exact) { return a == 0 ? a : std::copysign(Exact{1}, a); }}},
      {"Relu", {[](Exact a, Exact) { return std::max<Exact>(a, 0); }}},
      {"Ceil", {[](Exact a, Exact) { return std::ceil(a); }}},
      {"Floor", {[](Exact a, Exact) { return std::floor(a); }}},
      {"Round", {[](Exact a, Exact) { return std::nearbyint(a); }}},
      {"Sqrt", {[](Exact a, Exact) { return std::sqrt(a); }}},
      {"Exp", {[](Exact a, Exact) { return std::exp(a); }}},
      {"Log", {[](Exact a, Exact) { return std::log(a); }}},
      {"Reciprocal", {[](Exact a, Exact) { return 1 / a; }}},
      {"Add", {[](Exact a, Exact b) { return a + b; }}},
      {"Sum", {[](Exact a, Exact b) { return a + b; }}},
      {"Sub", {[](Exact a, Exact b) { return a - b; }}},
      {"Mul", {[](Exact a, Exact b) { return a * b; }}},
      {"Div", {[](Exact a, Exact b) { return a / b; }}},
      {"Mod", {[](Exact a, Exact b) { return std::fmod(a, b); }}},
      {"Pow", {[](Exact a, Exact b) { return std::pow(a, b); }}},
      {"Min", {[](Exact a, Exact b) { return std::isnan(b) ? b : std::min(a, b); }}},
      {"Max", {[](Exact a, Exact b) { return std::isnan(b) ? b : std::max(a, b); }}},
      {"Not", {[](Exact a, Exact) -> Exact { return a == 0; }, true}},
      {"And", {[](Exact a, Exact b) -> Exact { return a != 0 && b != 0; }, true}},
      {"Or", {[](Exact a, Exact b) -> Exact { return a != 0 || b != 0; }, true}},
      {"Xor", {[](Exact a, Exact b) -> Exact { return a != b; }, true}},
      {"Equal", {[](Exact a, Exact b) -> Exact { return a == b; }, true}},
      {"Less", {[](Exact a, Exact b) -> Exact { return a < b; }, true}},
      {"LessOrEqual", {[](Exact a, Exact b) -> Exact { return a <= b; }, true}},
      {"Greater", {[](Exact a, Exact b) -> Exact { return a > b; }, true}},
      {"GreaterOrEqual", {[](Exact a, Exact b) -> Exact { return a >= b; }, true}}};
  return table;
}

Element computed(const std::string& op, const Node& node, std::span<const Element> operands) {
  if (!std::ranges::all_of(operands, [](const Element& operand) { return exact(operand).has_value(); })) return {};
  const auto apply = arithmetic().at(op).apply;
  Exact result = *exact(operands.front());
  if (operands.size() == 1 && op != "Min" && op != "Max" && op != "Mul") result = apply(result, 0);
  for (const Element& operand : operands.subspan(1)) result = apply(result, *exact(operand));
  // Unless `fmod` asks for C's remainder, Mod's result takes the divisor's sign, as in Python.
  const Exact last = *exact(operands.back());
  if (op == "Mod" && node.integer("fmod", 0) == 0 && result * last < 0) result += last;
  return stored_as(result, formula_type(node));
}

Element selected(const Node& /*node*/, std::span<const Element> operands) {
  if (operands.size() != 3 || !exact(operands[0])) return {};
  return operands[*exact(operands[0]) != 0 ? 1 : 2];
}

Element clipped_element(const Node& node, std::span<const Element> operands) {
  const std::optional<DType> dtype = dtype_of(node.input(0).type);
  const double far = dtype && is_float(*dtype) ? largest_finite(*dtype) : std::numeric_limits<double>::max();
  const Element low = node.has_input(1) ? operands[1] : std::max(node.real("min", -far), -far);
  const Element high = node.has_input(2) ? operands[2] : std::min(node.real("max", far), far);
  return computed("Min", node, std::array{computed("Max", node, std::array{operands[0], low}), high});
}

}  // namespace

Formula formula_of(const std::string& op_type) {
  if (op_type == "Where") return selected;
  if (op_type == "Clip") return clipped_element;
  if (!arithmetic().contains(op_type)) return {};
  return [op_type](const Node& node, std::span<const Element> operands) { return computed(op_type, node, operands); };
}

int64_t formula_type(const Node& node) {
  const auto entry = arithmetic().find(node.op_type);
  if (entry != arithmetic().end() && entry->second.gives_bool) return bool_code;
  return node.input(node.op_type == "Where" ? 1 : 0).type;
}

Element cast_element(const Element& element, int64_t type) {
  if (const auto number = exact(element)) return stored_as(*number, type);
  return type == int64_code || type == int32_code ? element : Element();
}

}  // namespace tilelab::internal::model
