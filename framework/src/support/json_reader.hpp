// Reads typed values from JSON, with errors that name the key.
#pragma once

#include <optional>
#include <string>
#include <tilelab/dims.hpp>
#include <tilelab/error.hpp>
#include <tilelab/scalar.hpp>
#include <vector>

#include "support/json.hpp"
#include "support/locate.hpp"

namespace tilelab::internal {

/// A JSON value and its place in the document. Each reader returns its type or throws an `Error` keyed by that place.
class Field {
 public:
  explicit Field(const Json& json, std::string path = {}) : json_(&json), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  const std::string& path() const { return path_; }
  bool is_string() const;
  bool is_list() const;
  bool is_object() const;

  bool boolean() const;
  /// 2.0 counts as 2.
  int64_t integer() const;
  int64_t integer(int64_t low, int64_t high) const;
  int small_integer(int low, int high) const { return static_cast<int>(integer(low, high)); }
  double number() const;
  /// A number from 0 to 1.
  double fraction() const;
  /// A number, or a name such as "-inf".
  Scalar scalar() const;
  const std::string& string() const;
  std::vector<int64_t> integers() const;
  Dims dims() const;
  std::vector<Field> items() const;
  /// The object's members, without the null ones.
  std::vector<std::pair<std::string, Field>> members() const;

  /// A null member counts as absent.
  std::optional<Field> find(std::string_view key) const;
  Field operator[](std::string_view key) const;
  /// Refuses any key but `keys`, and suggests the nearest of them.
  void allow_only(const std::vector<std::string>& keys) const;
  /// Refuses a `version` member other than 1 to `newest`.
  void require_version(int newest) const;

  [[noreturn]] void fail(std::string message) const;
  [[noreturn]] void expected(std::string_view what) const;

  /// Runs `read`, and puts any `Error` from it under this field's place.
  template <typename Read>
  auto locate(const Read& read) const {
    return under_key(path_, read);
  }

  /// The string, through a function such as `parse_dtype`.
  template <typename Parse>
  auto parsed(const Parse& parse) const {
    const std::string& text = string();
    return locate([&] { return parse(text); });
  }

 private:
  Field member(const Json& json, std::string_view key) const;

  const Json* json_;
  std::string path_;
};

}  // namespace tilelab::internal
