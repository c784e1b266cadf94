// Builds C++ source line by line, and keeps users' names from becoming code.
#include "pto/source_text.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t longest_source_name = 40;
constexpr std::size_t source_width = 120;

bool is_ascii_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }

}  // namespace

std::string identifier_of(std::string_view name) {
  std::string identifier;
  for (const char letter : name.substr(0, longest_source_name)) {
    if (is_ascii_letter(letter) || (!identifier.empty() && letter >= '0' && letter <= '9')) {
      identifier += letter;
    } else if (!identifier.empty() && !identifier.ends_with('_')) {
      identifier += '_';
    }
  }
  if (identifier.ends_with('_')) identifier.pop_back();
  return identifier.empty() ? "unnamed" : identifier;
}

std::string quoted_in_source(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    if (text.size() >= longest_source_name) return '"' + text + "...\"";
    // A question mark could start a trigraph.
    const bool is_plain =
        letter >= ' ' && letter <= '~' && std::string_view("\"\\?*%").find(letter) == std::string::npos;
    text += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return '"' + text + '"';
}

Sum& Sum::add(std::int64_t factor, const std::string& value) {
  if (factor == 0) return *this;
  terms_ += factor < 0 ? (terms_.empty() ? "-" : " - ") : (terms_.empty() ? "" : " + ");
  terms_ += std::abs(factor) == 1 ? value : fmt::format("{} * {}", std::abs(factor), value);
  return *this;
}

Sum& Sum::add(std::int64_t constant) {
  constant_ += constant;
  return *this;
}

std::string Sum::text() const {
  if (terms_.empty()) return std::to_string(constant_);
  return constant_ == 0 ? terms_ : fmt::format("{} {} {}", terms_, constant_ < 0 ? '-' : '+', std::abs(constant_));
}

void SourceText::line(std::string_view text) {
  if (!text.empty()) text_.append(indent_, ' ').append(text);
  text_ += '\n';
}

void SourceText::call(std::string_view name, const std::vector<std::string>& arguments, std::string_view comment) {
  std::string text = fmt::format("{}(", name);
  for (const std::string& argument : arguments) {
    if (!text.ends_with('(') && indent_ + text.size() + argument.size() + 4 > source_width) {
      line(text + ",");
      text.assign(name.size() + 1, ' ');
    } else if (!text.ends_with('(')) {
      text += ", ";
    }
    text += argument;
  }
  line(fmt::format("{});{}{}", text, comment.empty() ? "" : "  // ", comment));
}

void SourceText::open(std::string_view head) {
  line(head.empty() ? "{" : fmt::format("{} {{", head));
  indent_ += 2;
}

void SourceText::reopen(std::string_view head) {
  indent_ -= 2;
  open(fmt::format("}} {}", head));
}

void SourceText::close() {
  indent_ -= 2;
  line("}");
}

void SourceText::open_loop(std::string_view index, std::int64_t count) {
  open(fmt::format("for (int {0} = 0; {0} < {1}; ++{0})", index, count));
}

}  // namespace tilelab::internal
