// Builds the experiment of one ATen call as JSON, whose reader then checks each attribute.
#include "aten/case_builder.hpp"

#include <fmt/core.h>

#include <tilelab/suite.hpp>

#include "support/text.hpp"

namespace tilelab::internal::aten {
namespace {

/// "<[2, 3]>" of "Optional[Tensor]<[2, 3]>". Empty unless the argument is a tensor.
std::string_view shape_text(const Argument& argument) {
  const std::size_t start = argument.type.find("<[");
  const bool is_tensor = start != std::string_view::npos && argument.type.find("Tensor") < start;
  return is_tensor ? argument.type.substr(start) : std::string_view();
}

}  // namespace

CaseBuilder::CaseBuilder(const PastedCall& call, DType dtype) : dtype_(dtype) {
  for (const Argument& argument : call.arguments) {
    if (argument.value.empty()) throw Error("", fmt::format("the argument {} is cut short", quote(argument.type)));
    if (!entries_.emplace(argument.name, Entry{argument}).second)
      throw Error("", fmt::format("the argument {} stands twice", quote(argument.name)));
  }
}

bool CaseBuilder::has(const std::string& name) const {
  if (!entries_.contains(name)) return false;
  const Argument& argument = entries_.at(name).argument;
  return !shape_text(argument).empty() || (argument.value != "?" && argument.value != "None");
}

const Argument& CaseBuilder::required(const std::string& name) const {
  if (!has(name)) throw Error("", fmt::format("the op needs the argument {}", quote(name)));
  return entries_.at(name).argument;
}

Json CaseBuilder::value(const std::string& name) {
  const Argument& argument = required(name);
  if (!shape_text(argument).empty()) throw Error("", fmt::format("{} can't be a tensor", quote(name)));
  entries_.at(name).taken = true;
  return parse_value(argument.value);
}

Json CaseBuilder::value_or(const std::string& name, const Json& fallback) { return has(name) ? value(name) : fallback; }

int64_t CaseBuilder::integer(const std::string& name, std::optional<int64_t> fallback) {
  if (fallback && !has(name)) return *fallback;
  const std::optional<int64_t> number = parse_integer(compact(value(name)));
  if (!number) throw Error("", fmt::format("{} must be an integer", quote(name)));
  return *number;
}

void CaseBuilder::allow(const std::string& name, const Json& only) {
  if (value_or(name, only) == only) return;
  throw Error("", fmt::format("{} can only be {}", quote(name), only.is_null() ? "None" : compact(only)));
}

void CaseBuilder::ignore(std::initializer_list<const char*> names) {
  for (const char* name : names) entries_.erase(name);
}

Json CaseBuilder::input(const std::string& name, const Json& shape, DType dtype) {
  inputs_[name] = {{"shape", shape}, {"dtype", to_string(dtype)}};
  return name;
}

Json CaseBuilder::operand(const std::string& name, std::optional<DType> dtype) {
  if (shape_text(required(name)).empty()) return value(name);
  entries_.at(name).taken = true;
  return input(name, shape(name), dtype.value_or(dtype_));
}

Json::array_t CaseBuilder::operands(const std::string& name) {
  Json::array_t names;
  for (const Json& shape : value(name)) names.push_back(input(name + std::to_string(names.size()), shape, dtype_));
  return names;
}

Json::array_t CaseBuilder::shape(const std::string& name) const {
  const std::string_view text = shape_text(required(name));
  if (text.empty()) throw Error("", fmt::format("{} must be a tensor with a shape", quote(name)));
  return parse_value(text).get<Json::array_t>();
}

Json CaseBuilder::op(std::string_view name, Json::array_t in, const Json& attributes) {
  for (const Json& read : in) std::erase(unread_, read);
  unread_.emplace_back(fmt::format("{}_{}", name, ops_.size()));
  ops_.push_back({{"op", name}, {"in", std::move(in)}, {"out", unread_.back()}});
  ops_.back().update(attributes);
  return unread_.back();
}

Function CaseBuilder::finish(const std::string& name) && {
  for (const auto& [key, entry] : entries_) {
    if (!entry.taken && has(key)) throw Error("", fmt::format("the op takes no argument {}", quote(key)));
  }
  Json::array_t outputs;
  for (Json& made : ops_) {
    if (std::ranges::count(unread_, made["out"]) == 0) continue;
    made["out"] = unread_.size() == 1 ? "y" : fmt::format("y{}", outputs.size());
    outputs.push_back(made["out"]);
  }
  return Suite::parse(compact({{"name", name}, {"inputs", inputs_}, {"ops", ops_}, {"outputs", outputs}})).function();
}

}  // namespace tilelab::internal::aten
