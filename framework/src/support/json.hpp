// JSON values.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tilelab/dims.hpp>
#include <utility>
#include <variant>
#include <vector>

namespace tilelab::internal {

/// A JSON value whose objects keep their order. nlohmann/json parses and escapes behind it, in one source file.
class Json {
 public:
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;

  // Out of line: inlined, the variant's code is slow to compile, and draws false warnings from GCC 12.
  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  Json(bool value);
  template <std::integral Integer>
  Json(Integer value) : Json(Whole{static_cast<int64_t>(value)}) {}
  Json(double value);
  Json(std::string text);
  Json(std::string_view text);
  Json(const char* text);
  Json(const Dims& dims);
  Json(Array items);
  Json(Object members);
  template <typename Range>
  static Json list(const Range& items);

  bool is_null() const;
  template <typename Type>
  const Type* as() const {
    return std::get_if<Type>(&value_);
  }
  template <typename Type>
  Type* as() {
    return std::get_if<Type>(&value_);
  }

  /// Null for a key that is absent or null, or if this is no object.
  const Json* find(std::string_view key) const;
  /// The member `key`, which is added if absent. A null value becomes an object first.
  Json& operator[](std::string_view key);
  void erase(std::string_view key);
  /// A null value becomes a list first.
  void push_back(Json item);

  /// On one line.
  std::string compact() const;
  /// Indented, with whatever fits kept on one line, and a final newline.
  std::string pretty() const;

 private:
  struct Whole {
    int64_t value;
  };
  explicit Json(Whole whole);

  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> value_;
};

struct Json::Member {
  std::string key;
  Json value;
};

template <typename Range>
Json Json::list(const Range& items) {
  return Array(items.begin(), items.end());
}

/// `text` as a JSON string. Bytes that aren't UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// Throws `Error` for a syntax error (with line and column), a duplicate key or more than 64 levels.
Json parse_json(std::string_view text, int64_t first_line = 1);
Json load_json(const std::filesystem::path& path, int64_t limit = int64_t{64} << 20);

}  // namespace tilelab::internal
