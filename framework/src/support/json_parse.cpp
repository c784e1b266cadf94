// Parses JSON, with errors that say where and what.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "support/encoding.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/json_dialect.hpp"
#include "support/key_path.hpp"
#include "support/locate.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t max_json_depth = 64;

/// Columns count characters, not bytes.
[[noreturn]] void fail_json_syntax(std::string_view text, std::size_t offset, int64_t first_line,
                                   std::string_view problem) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto column = 1 + std::ranges::count_if(line, [](char byte) { return (byte & 0xC0) != 0x80; });
  throw Error("", fmt::format("line {}, column {}: not valid JSON: {}.", first_line + std::ranges::count(before, '\n'),
                              column, problem));
}

/// The library's message without its codes, its jargon and its unbounded quotation of the input.
std::string plain_json_problem(std::string message, const std::string& token) {
  if (message.find("out_of_range") < message.find(']'))
    return fmt::format("the number {} is too large", shortened(token));
  const auto replace = [&](std::string_view from, std::string_view to) {
    if (const std::size_t at = message.find(from); at != std::string::npos) message.replace(at, from.size(), to);
  };
  replace(fmt::format("; last read: '{}'", token), "");
  if (const std::size_t dash = message.find(" - "); dash != std::string::npos) message.erase(0, dash + 3);
  replace("invalid literal", "unexpected text (a string needs double quotes)");
  replace("'[', '{', or a literal", "a value");
  replace("unexpected end of input", "the text ends too soon");
  replace("expected end of input", "expected nothing after the value");
  replace("; expected ']'", "; expected ',' or ']'");
  replace("; expected '}'", "; expected ',' or '}'");
  replace("; expected string literal", "; expected a key in double quotes");
  replace(" literal", "");
  return printable(message);
}

/// Takes the parser's events. `Json::parse` would take quadratic time: it searches an object for each new key, and
/// with a callback it also searches a list after each object in it.
class JsonBuilder {
 public:
  JsonBuilder(std::string_view text, const StrictJson& strict, int64_t first_line)
      : text_(text), strict_(strict), first_line_(first_line) {}

  Json take() { return std::move(open_.front().values.front()); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add_number(value); }
  bool number_unsigned(std::uint64_t value) {
    return std::in_range<int64_t>(value) ? add_number(value) : add_number(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*spelling*/) { return add_number(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }  // JSON text has no binary values
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_array() { return add(close().values); }

  bool start_array(std::size_t /*size*/) {
    if (open_.size() > max_json_depth) {
      throw Error("", fmt::format("the JSON is nested more than {} levels deep, which is the limit.", max_json_depth));
    }
    open_.emplace_back();
    return true;
  }

  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_object() {
    auto [keys, values] = close();
    Json::object_t members;
    members.reserve(keys.size());
    for (const std::string& name : keys) members.emplace_back(name, std::move(values[members.size()]));
    std::ranges::sort(keys);
    if (const auto repeated = std::ranges::adjacent_find(keys); repeated != keys.end())
      throw Error(path(), fmt::format("duplicate key {}. Keep one of them.", quote(*repeated)));
    return add(std::move(members));
  }

  bool parse_error(std::size_t bytes_read, const std::string& token, const std::exception& error) const {
    fail_json_syntax(text_, std::max<std::size_t>(bytes_read, 1) - 1, first_line_,
                     plain_json_problem(error.what(), token));
  }

 private:
  /// An unfinished object, or a list, which has no keys.
  struct Level {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool add_number(Json value) {
    const auto special = strict_.special_numbers.find(numbers_++);
    return add(special == strict_.special_numbers.end() ? std::move(value) : Json(special->second));
  }

  Level close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    return level;
  }

  /// The key path of the next value.
  std::string path() const {
    std::string keys;
    for (const Level& level : std::span(open_).subspan(1))
      keys = key_path(keys, level.keys.empty() ? fmt::format("[{}]", level.values.size()) : level.keys.back());
    return shortened(keys);
  }

  std::string_view text_;
  const StrictJson& strict_;
  int64_t first_line_;
  int64_t numbers_ = 0;
  std::vector<Level> open_ = std::vector<Level>(1);  // the first holds the document
};

}  // namespace

Json parse_json(std::string_view text, int64_t first_line) {
  // The library would take a NUL for the end, and ignore what follows.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    fail_json_syntax(text, nul, first_line, "a NUL byte. Save the file as UTF-8 text");
  }
  const StrictJson strict = to_strict_json(std::string(text));
  JsonBuilder builder(text, strict, first_line);
  Json::sax_parse(strict.text, &builder, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return builder.take();
}

Json load_json(const std::filesystem::path& path, int64_t limit) {
  return in_file(path, [&] { return parse_json(to_utf8(read_file(path, limit))); });
}

}  // namespace tilelab::internal
