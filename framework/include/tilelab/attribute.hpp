// An operator's attributes: their values, which may hold symbols, and their schemas.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <tilelab/dims.hpp>
#include <tilelab/scalar.hpp>
#include <variant>
#include <vector>

namespace tilelab {

/// A value for each symbol.
using Bindings = std::map<std::string, int64_t>;

/// An integer, or a symbol that stands for an integer until the graph is lowered.
class Dim {
 public:
  template <std::integral Integer>
  Dim(Integer value) : value_(static_cast<int64_t>(value)) {}
  Dim(const char* symbol) : value_(std::string(symbol)) {}
  Dim(std::string symbol) : value_(std::move(symbol)) {}

  /// Null for an integer.
  const std::string* symbol() const { return std::get_if<std::string>(&value_); }
  /// Throws `Error` for a symbol that `bindings` lacks.
  int64_t bind(const Bindings& bindings) const;

 private:
  std::variant<int64_t, std::string> value_;
};

/// A flat list such as `{0, 1, 0, "h"}`, or a list of pairs such as `{{1, 2}, {3, 4}}`.
struct DimList {
  struct Pair {
    Pair(Dim first_entry, Dim second_entry) : first(std::move(first_entry)), second(std::move(second_entry)) {}
    Dim first;
    Dim second;
  };

  DimList() = default;
  DimList(std::initializer_list<Dim> flat) : entries(flat) {}
  DimList(std::initializer_list<Pair> pairs);
  DimList(const std::vector<int64_t>& flat) : entries(flat.begin(), flat.end()) {}
  DimList(const Dims& flat) : entries(flat.begin(), flat.end()) {}

  std::vector<int64_t> bind(const Bindings& bindings) const;

  std::vector<Dim> entries;
  /// Whether the entries were given as pairs.
  bool paired = false;
};

enum class AttributeType : std::uint8_t { boolean, integer, integers, integers_or_pairs, number, choice, dtype };

/// A choice is held as its name.
using Attribute = std::variant<bool, int64_t, DimList, Scalar, std::string, DType>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// Declares an attribute. The reader of experiment files, `tilelab ops` and error messages all use this schema.
struct AttributeSchema {
  std::string name{};
  AttributeType type = AttributeType::integer;
  std::string summary{};
  bool required = false;
  std::optional<Attribute> fallback{};
  std::vector<std::string> choices{};
  /// Other names for choices.
  std::map<std::string, std::string> aliases{};
};

std::string to_string(const Attribute& attribute);

}  // namespace tilelab
