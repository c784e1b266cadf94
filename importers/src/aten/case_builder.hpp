// Builds the experiment of one ATen call.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <tilelab/function.hpp>

#include "aten/call_list.hpp"

namespace tilelab::internal::aten {

/// A rule takes the call's arguments by name, and adds ops. Whatever can't be done is an `Error` with the reason.
class CaseBuilder {
 public:
  CaseBuilder(const PastedCall& call, DType dtype);

  /// Whether the argument is given, and isn't None.
  bool has(const std::string& name) const;
  Json value(const std::string& name);
  Json value_or(const std::string& name, const Json& fallback);
  int64_t integer(const std::string& name, std::optional<int64_t> fallback = {});
  /// Refuses any value but None and `only`.
  void allow(const std::string& name, const Json& only = nullptr);
  /// For arguments that don't change the result.
  void ignore(std::initializer_list<const char*> names);

  /// Makes a tensor argument an input, of the call list's dtype by default, and returns its name. A number stays as is.
  Json operand(const std::string& name, std::optional<DType> dtype = {});
  /// Like `operand`, for a list of tensors.
  Json::array_t operands(const std::string& name);
  Json::array_t shape(const std::string& name) const;

  /// Returns the name of the op's result. Each result that no later op reads is an output.
  Json op(std::string_view name, Json::array_t in, const Json& attributes = Json::object());

  /// Refuses a call with an argument that the rule didn't take.
  Function finish(const std::string& name) &&;

 private:
  struct Entry {
    Argument argument;
    bool taken = false;
  };

  const Argument& required(const std::string& name) const;
  Json input(const std::string& name, const Json& shape, DType dtype);

  std::map<std::string, Entry> entries_;
  DType dtype_;
  Json inputs_ = Json::object();
  Json::array_t ops_;
  Json::array_t unread_;
};

}  // namespace tilelab::internal::aten
