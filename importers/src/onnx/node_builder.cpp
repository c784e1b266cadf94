// Turns an ONNX node's tensors and constants into the values and numbers of a function.
#include <cmath>
#include <tilelab/operators.hpp>

#include "onnx/translation.hpp"
#include "support/text.hpp"

namespace tilelab::internal::model {

std::string deployed_type(int64_t type, std::optional<DType> floats) {
  const bool is_real = type == double_code || (dtype_of(type) && is_float(*dtype_of(type)));
  return is_real && floats ? std::string(to_string(*floats)) : type_name(type);
}

DimList dim_list(const Elements& lengths, const std::string& tensor) {
  DimList list;
  for (const Element& length : lengths) {
    const auto* symbol = std::get_if<std::string>(&length);
    if (symbol == nullptr && !is_fixed(length)) throw NotKnown("unknown shape of " + quote(tensor));
    list.entries.push_back(symbol != nullptr ? Dim(*symbol) : Dim(std::get<int64_t>(length)));
  }
  return list;
}

DType NodeBuilder::dtype(int64_t type) const {
  if (type == 0) throw NotKnown("unknown dtype");
  if (!dtype_of(type) && !(type == double_code && floats_)) decline("unsupported dtype " + type_name(type));
  return parse_dtype(deployed_type(type, floats_));
}

Value NodeBuilder::input(std::size_t index) {
  const Elements& lengths = node.shape(index);
  const std::string& name = node.input_names[index];
  const DimList shape = dim_list(lengths, name);
  if (!inputs_.contains(name)) inputs_.emplace(name, function.input(name, shape, dtype(node.input(index).type)));
  return inputs_.at(name);
}

std::optional<Scalar> NodeBuilder::number(const TensorInfo& constant) const {
  if (!constant.data || constant.data->size() != 1) return std::nullopt;
  if (const auto* whole = std::get_if<int64_t>(&constant.data->front())) return *whole;
  const auto* real = std::get_if<double>(&constant.data->front());
  if (real == nullptr) return std::nullopt;
  if (!floats_ || !std::isfinite(*real)) return *real;
  return std::clamp(*real, -largest_finite(*floats_), largest_finite(*floats_));
}

std::optional<Scalar> NodeBuilder::number_beside(std::size_t index, std::size_t other) const {
  const std::optional<Scalar> value = number(node.input(index));
  if (!value || node.input(index).type != node.input(other).type) return std::nullopt;
  std::size_t rank = 0;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    if (input != index && node.has_input(input)) rank = std::max(rank, node.shape(input).size());
  }
  return node.shape(index).size() > rank ? std::nullopt : value;
}

ValueOrNumber NodeBuilder::operand(std::size_t index, std::size_t other) {
  const std::optional<Scalar> value = number_beside(index, other);
  return value ? ValueOrNumber(*value) : input(index);
}

std::vector<ValueOrNumber> NodeBuilder::operands(std::size_t first) {
  if (number_beside(first + 1, first)) return {input(first), operand(first + 1, first)};
  return {operand(first, first + 1), input(first + 1)};
}

DimList NodeBuilder::result_shape() const {
  Elements shape = node.outputs.front().shape.value_or(Elements(2));
  if (const auto open = std::ranges::find(shape, Element()); open != shape.end()) *open = int64_t{-1};
  return dim_list(shape, node.output_names.front());
}

Value NodeBuilder::apply(const std::vector<ValueOrNumber>& inputs, Attributes attributes) const {
  return call_with(builtin_operators().find(rule.op), inputs, std::move(attributes));
}

void NodeBuilder::give(const Value& value) {
  std::string name = node.needed_outputs.size() == 1 ? "y" : "y" + std::to_string(outputs_++);
  while (std::ranges::count(node.input_names, name) > 0) name += "_";
  function.output(name, value);
}

}  // namespace tilelab::internal::model
