// Checks a call's attributes against their schemas, and reads them.
#include <fmt/core.h>

#include <tilelab/operator.hpp>

#include "support/locate.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

std::string canonical_choice(const AttributeSchema& schema, const std::string& given) {
  std::string name = internal::lower_case(given);
  if (const auto alias = schema.aliases.find(name); alias != schema.aliases.end()) name = alias->second;
  if (std::ranges::find(schema.choices, name) == schema.choices.end()) {
    throw Error(schema.name, internal::unknown(schema.name, given, schema.choices));
  }
  return name;
}

/// Converts the attribute to the variant alternative that its schema's type uses.
Attribute conformed(const AttributeSchema& schema, const Attribute& given) {
  const auto* integer = std::get_if<int64_t>(&given);
  const auto* list = std::get_if<DimList>(&given);
  const auto* text = std::get_if<std::string>(&given);
  const auto only_if = [&](bool fits, std::string_view wanted) {
    if (fits) return given;
    throw Error(schema.name, fmt::format("expected {}, not {}.", wanted, internal::shortened(to_string(given))));
  };
  switch (schema.type) {
    case AttributeType::boolean:
      return only_if(std::holds_alternative<bool>(given), "true or false");
    case AttributeType::integer:
      return only_if(integer != nullptr, "an integer");
    case AttributeType::integers:
      if (integer != nullptr) return DimList{*integer};
      return only_if(list != nullptr && !list->paired, "a flat list of integers");
    case AttributeType::integers_or_pairs:
      return only_if(list != nullptr, "a list of integers or of pairs");
    case AttributeType::number:
      if (integer != nullptr) return Scalar(*integer);
      return only_if(std::holds_alternative<Scalar>(given), "a number");
    case AttributeType::choice:
      if (text != nullptr) return canonical_choice(schema, *text);
      return only_if(false, "one of " + internal::joined(schema.choices));
    case AttributeType::dtype:
      return only_if(std::holds_alternative<DType>(given), "a dtype");
  }
  throw InternalError("an attribute has no type");
}

}  // namespace

const AttributeSchema& Operator::attribute(std::string_view attribute_name) const {
  std::vector<std::string> names;
  for (const AttributeSchema& schema : attributes) {
    if (schema.name == attribute_name) return schema;
    names.push_back(schema.name);
  }
  const std::string key = internal::shortened(attribute_name);
  if (names.empty()) throw Error(key, fmt::format("{} has no attributes. Leave it out.", name));
  throw Error(key, internal::unknown("attribute", attribute_name, names));
}

bool Operator::takes_number_at(int place) const {
  return takes_number && (place == inputs - 1 || std::ranges::count(number_places, place) > 0);
}

Call::Call(const Operator& op, std::vector<TensorType> inputs, std::optional<Scalar> number_operand,
           Attributes attributes, std::optional<int> number_at)
    : operator_(&op),
      inputs_(std::move(inputs)),
      number_operand_(number_operand),
      attributes_(std::move(attributes)),
      number_at_(number_at.value_or(static_cast<int>(inputs_.size()))) {
  for (const AttributeSchema& schema : op.attributes) {
    if (schema.fallback) attributes_.try_emplace(schema.name, *schema.fallback);
  }
  for (auto& [name, value] : attributes_) value = conformed(op.attribute(name), value);
  for (const AttributeSchema& schema : op.attributes) {
    if (schema.required && !has(schema.name)) {
      throw Error(schema.name,
                  std::string(internal::trimmed(fmt::format("{} needs this attribute. {}", op.name, schema.summary))));
    }
  }
}

template <typename Type>
const Type& Call::get(std::string_view name) const {
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) {
    throw Error(std::string(name), fmt::format("{} needs this attribute.", operator_->name));
  }
  const Type* value = std::get_if<Type>(&found->second);
  if (value == nullptr) {
    throw Error(std::string(name),
                fmt::format("operator {} reads it as another type than it declares.", operator_->name));
  }
  return *value;
}

bool Call::boolean(std::string_view name) const { return get<bool>(name); }
int64_t Call::integer(std::string_view name) const { return get<int64_t>(name); }
std::vector<int64_t> Call::integers(std::string_view name) const { return get<DimList>(name).bind({}); }
bool Call::paired(std::string_view name) const { return get<DimList>(name).paired; }
DType Call::dtype(std::string_view name) const { return get<DType>(name); }

Bits Call::element(std::string_view name, DType dtype) const {
  const auto& value = get<Scalar>(name);
  return internal::under_key(name, [&] { return value.bits(dtype); });
}

const std::string& Call::choice_name(std::string_view name) const { return get<std::string>(name); }

int Call::choice_index(std::string_view name) const {
  const std::vector<std::string>& choices = operator_->attribute(name).choices;
  return static_cast<int>(std::ranges::find(choices, choice_name(name)) - choices.begin());
}

int Call::checked_axis(std::string_view name, int64_t axis) const {
  const int rank = input().rank();
  if (axis < -rank || axis >= rank) {
    const std::string valid = rank == 0 ? "It has no axes." : fmt::format("Use {} to {}.", -rank, rank - 1);
    throw Error(std::string(name), fmt::format("{} has no axis {}. {}", to_string(input()), axis, valid));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int Call::axis(std::string_view name) const { return checked_axis(name, integer(name)); }

Dims Call::axes(std::string_view name) const {
  Dims result;
  if (!has(name)) {
    for (int axis = 0; axis < input().rank(); ++axis) result.push_back(axis);
    return result;
  }
  for (const int64_t given : integers(name)) {
    const int axis = checked_axis(name, given);
    if (std::ranges::find(result, axis) != result.end()) {
      throw Error(std::string(name), fmt::format("axis {} is listed twice. Name each axis once.", axis));
    }
    result.push_back(axis);
  }
  return result;
}

}  // namespace tilelab
