#include <algorithm>
#include <tilelab/error.hpp>
#include <tilelab/internal/json.hpp>

namespace tilelab::internal {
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
