// Helpers on an ONNX model's plain structs.
#include "onnx/nodes.hpp"

#include <fmt/core.h>

#include <tilelab/scalar.hpp>

#include "support/option_name.hpp"
#include "support/text.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal::model {
namespace {

/// In the order of ONNX's codes.
constexpr std::array<std::string_view, 17> type_names = {
    "unknown", "fp32", "uint8",  "int8",   "uint16", "int16",     "int32",      "int64", "string",
    "bool",    "fp16", "double", "uint32", "uint64", "complex64", "complex128", "bf16"};

}  // namespace

void decline(std::string reason) { throw Error("", std::move(reason)); }

std::string open_dimension_text(const std::string& symbol) {
  return fmt::format("the open dimension {}. Give it a value: {} {}=N", quote(symbol), option_name("symbols"),
                     shortened(symbol));
}

const TensorInfo& Node::input(std::size_t index) const {
  if (!has_input(index)) decline(fmt::format("input {} is missing", index));
  return inputs[index];
}

const Elements& Node::shape(std::size_t index) const {
  const auto& known = input(index).shape;
  if (!known) throw NotKnown("unknown shape of " + quote(input_names[index]));
  return *known;
}

const Elements& Node::data(std::size_t index, std::string_view role) const {
  const auto& known = input(index).data;
  if (!known) throw NotKnown(fmt::format("non-constant {}: {}", role, quote(input_names[index])));
  return *known;
}

int64_t Node::integer(const std::string& attribute, int64_t fallback) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return fallback;
  if (found->second.integers.size() != 1) decline(quote(attribute) + " is not one integer");
  return found->second.integers.front();
}

double Node::real(const std::string& attribute, double fallback) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return fallback;
  const auto& value = found->second.tensor.data;
  if (!value || value->size() != 1 || !std::holds_alternative<double>(value->front()))
    decline(quote(attribute) + " is not one number");
  return std::get<double>(value->front());
}

std::string Node::text(const std::string& attribute, const std::string& fallback) const {
  return attributes.contains(attribute) ? attributes.at(attribute).text : fallback;
}

std::size_t Node::axis(int64_t fallback) const { return axis_index(integer("axis", fallback), shape(0).size()); }

std::optional<Elements> Node::list(const std::string& attribute, std::size_t index) const {
  if (attributes.contains(attribute)) return elements(attributes.at(attribute).integers);
  return has_input(index) ? std::optional(data(index, attribute)) : std::nullopt;
}

Integers integers(const Elements& elements) {
  Integers values;
  for (const Element& element : elements) {
    if (!std::holds_alternative<int64_t>(element)) throw NotKnown("non-constant amounts: an entry is no fixed integer");
    values.push_back(std::get<int64_t>(element));
  }
  return values;
}

Integers axes_from(std::size_t first, std::size_t rank) {
  Integers axes;
  for (std::size_t axis = first; axis < rank; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

std::size_t axis_index(int64_t axis, std::size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) decline(fmt::format("axis {} is outside rank {}", axis, rank));
  return axis < 0 ? axis + count : axis;
}

std::string type_name(int64_t type) {
  return type >= 0 && type < std::ssize(type_names) ? std::string(type_names[type]) : fmt::format("code {}", type);
}

double largest_finite(DType floats) { return to_number(Scalar::max().bits(floats) - 1, floats); }

std::optional<DType> dtype_of(int64_t type) {
  for (const DType dtype : all_dtypes) {
    if (to_string(dtype) == type_name(type)) return dtype;
  }
  return std::nullopt;
}

}  // namespace tilelab::internal::model
