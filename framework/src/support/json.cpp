// JSON values.
#include "support/json.hpp"

#include <algorithm>
#include <tilelab/error.hpp>

namespace tilelab::internal {

Json::Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json::Json(bool value) : value_(value) {}
Json::Json(Whole whole) : value_(whole.value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(const Dims& dims) : value_(Array(dims.begin(), dims.end())) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}

bool Json::is_null() const { return value_.index() == 0; }
namespace {

template <typename Container>
Container& json_container(Json& json) {
  if (json.is_null()) json = Container();
  auto* container = json.as<Container>();
  if (container == nullptr) throw InternalError("a JSON value of another kind was used as a list or an object");
  return *container;
}

}  // namespace

const Json* Json::find(std::string_view key) const {
  const auto* members = as<Object>();
  if (members == nullptr) return nullptr;
  const auto found = std::ranges::find(*members, key, &Member::key);
  return found == members->end() || found->value.is_null() ? nullptr : &found->value;
}

Json& Json::operator[](std::string_view key) {
  auto& members = json_container<Object>(*this);
  const auto found = std::ranges::find(members, key, &Member::key);
  if (found != members.end()) return found->value;
  members.emplace_back().key = key;
  return members.back().value;
}

void Json::erase(std::string_view key) {
  if (auto* members = as<Object>()) std::erase_if(*members, [&](const Member& member) { return member.key == key; });
}

void Json::push_back(Json item) { json_container<Array>(*this).push_back(std::move(item)); }

}  // namespace tilelab::internal
