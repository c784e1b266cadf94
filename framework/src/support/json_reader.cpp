// Reads typed values from JSON, with errors that name the key.
#include "support/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/key_path.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

template <typename Type>
const Type& field_as(const Field& field, std::string_view what) {
  const Type* value = field.json().get_ptr<const Type*>();
  if (value == nullptr) field.expected(what);
  return *value;
}

}  // namespace

const Json* find_member(const Json& json, std::string_view key) {
  const auto found = json.find(key);
  return found == json.end() || found->is_null() ? nullptr : &*found;
}

bool Field::is_string() const { return json_->is_string(); }
bool Field::is_list() const { return json_->is_array(); }
bool Field::is_object() const { return json_->is_object(); }
bool Field::boolean() const { return field_as<bool>(*this, "true or false"); }

int64_t Field::integer() const {
  if (json_->is_number_integer()) return json_->get<int64_t>();
  const double value = field_as<double>(*this, "an integer");
  if (value != std::trunc(value)) expected("an integer");
  if (std::abs(value) >= 0x1p63) expected("an integer that fits 64 bits");
  return static_cast<int64_t>(value);
}

int64_t Field::integer(int64_t low, int64_t high) const {
  const int64_t value = integer();
  if (value >= low && value <= high) return value;
  expected(high == INT64_MAX ? fmt::format("an integer of at least {}", low)
                             : fmt::format("an integer from {} to {}", low, high));
}

double Field::fraction() const {
  if (!(number() >= 0 && number() <= 1)) expected("a number from 0 to 1");
  return number();
}

double Field::number() const {
  if (!json_->is_number()) expected("a number");
  return json_->get<double>();
}

Scalar Field::scalar() const {
  if (is_string()) return parsed(Scalar::named);
  if (json_->is_boolean()) return boolean();
  if (json_->is_number_integer()) return integer();
  return number();
}

const std::string& Field::string() const { return field_as<std::string>(*this, "a string"); }

std::vector<int64_t> Field::integers() const {
  if (!is_list()) expected("a list of integers");
  std::vector<int64_t> values;
  for (const Field& item : items()) values.push_back(item.integer());
  return values;
}

Dims Field::dims() const {
  const std::vector<int64_t> values = integers();
  return locate([&] { return Dims(values); });
}

std::vector<Field> Field::items() const {
  const auto& list = field_as<Json::array_t>(*this, "a list");
  std::vector<Field> fields;
  fields.reserve(list.size());
  for (const Json& item : list) fields.emplace_back(item, fmt::format("{}[{}]", path_, fields.size()));
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  std::vector<std::pair<std::string, Field>> fields;
  for (const auto& [key, value] : field_as<Json::object_t>(*this, "an object")) {
    if (!value.is_null()) fields.emplace_back(key, member(value, key));
  }
  return fields;
}

std::optional<Field> Field::find(std::string_view key) const {
  if (!is_object()) expected("an object");
  const Json* value = find_member(*json_, key);
  if (value == nullptr) return std::nullopt;
  return member(*value, key);
}

Field Field::operator[](std::string_view key) const {
  std::optional<Field> found = find(key);
  if (!found) fail(fmt::format("the key {} is missing. Add it.", quote(key)));
  return std::move(*found);
}

void Field::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : field_as<Json::object_t>(*this, "an object")) {
    if (key != "$schema" && std::ranges::find(keys, key) == keys.end()) fail(unknown("key", key, keys));
  }
}

void Field::require_version(int newest) const {
  const std::optional<Field> field = find("version");
  if (!field) return;
  if (const int64_t version = field->integer(); version < 1 || version > newest) {
    field->fail(fmt::format("version {} is not supported: the newest that this tilelab reads is version {}.{}", version,
                            newest, version > newest ? " Use a newer tilelab." : " Versions start at 1."));
  }
}

void Field::fail(std::string message) const { throw Error(path_, std::move(message)); }

void Field::expected(std::string_view what) const {
  fail(fmt::format("expected {}, but got {}.", what, shortened(compact(*json_))));
}

Field Field::member(const Json& json, std::string_view key) const {
  return Field(json, key_path(path_, shortened(key)));
}

}  // namespace tilelab::internal
