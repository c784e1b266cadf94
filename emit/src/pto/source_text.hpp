// Builds C++ source line by line, and keeps users' names from becoming code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilelab::internal {

/// Letters, digits and single underscores from the name, starting with a letter. It may still be a keyword.
std::string identifier_of(std::string_view name);
/// The name in quotes, cut short, in ASCII without backslashes: safe in a comment and as a string literal.
std::string quoted_in_source(std::string_view name);

/// A constant and multiples of named values, such as "in0[slot] + 64 * j0 + 32".
class Sum {
 public:
  explicit Sum(std::int64_t constant = 0) : constant_(constant) {}

  Sum& add(std::int64_t factor, const std::string& value);
  Sum& add(std::int64_t constant);
  std::string text() const;

 private:
  std::string terms_;
  std::int64_t constant_;
};

class SourceText {
 public:
  void line(std::string_view text = {});
  /// A line for the preprocessor, which is never indented.
  void directive(std::string_view text) { text_.append(text).push_back('\n'); }
  /// `name(arguments);`, over several lines if it is long.
  void call(std::string_view name, const std::vector<std::string>& arguments, std::string_view comment = {});
  /// Writes `head {`, and indents what follows.
  void open(std::string_view head);
  /// Writes `} head {`.
  void reopen(std::string_view head);
  void close();
  /// Opens a loop of `index` from 0 to `count`.
  void open_loop(std::string_view index, std::int64_t count);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t indent_ = 0;
};

}  // namespace tilelab::internal
