// Finds ATen calls in pasted text by their arguments, so that lines, tables and quotes don't matter.
#include "aten/call_list.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>
#include <tilelab/error.hpp>

#include "suite/pasted_type.hpp"
#include "support/text.hpp"

namespace tilelab::internal::aten {
namespace {

constexpr auto type_words = std::to_array<std::string_view>(
    {"Tensor", "List", "Optional", "int", "SymInt", "float", "number", "Scalar", "bool", "str", "Device"});

std::string_view leading_word(std::string_view text) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return text.substr(0, std::ranges::find_if_not(text, is_letter) - text.begin());
}

/// The start of `text`, up to the end of the line, a double quote, or one of `stops` outside all brackets.
std::string_view up_to(std::string_view text, std::string_view stops) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && std::string_view("\r\n\"").find(text[end]) == std::string_view::npos;
       ++end) {
    if (depth == 0 && (stops.find(text[end]) != std::string_view::npos || text.substr(end).starts_with("<br"))) break;
    depth += text[end] == '[' ? 1 : text[end] == ']' ? -1 : 0;
  }
  return text.substr(0, end);
}

/// Takes `length` letters from the start of `text`, and the spaces after them.
std::string_view take_front(std::string_view& text, std::size_t length) {
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t", length)));
  return taken;
}

Json parse_entry(std::string_view text, int depth) {
  text = trimmed(text);
  // A symbol, and the shape of a tensor in a list, stand in angle brackets.
  if (text.starts_with('<') && text.ends_with('>')) text = text.substr(1, text.size() - 2);
  if (text == "?" || text == "None") return nullptr;
  if (text == "True" || text == "False") return text == "True";
  if (text == "-inf" || is_identifier(text.substr(text.starts_with("torch.") ? 6 : 0))) return std::string(text);
  if (text.starts_with('[') && text.ends_with(']') && depth < 2) {
    Json list = Json::array();
    for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
      const std::string_view entry = up_to(text, ",");
      list.push_back(parse_entry(entry, depth + 1));
      take_front(text, entry.size() + 1);
    }
    return list;
  }
  if (text.find_first_not_of("0123456789.eE+-") == std::string_view::npos && Json::accept(text))
    return Json::parse(text);
  throw Error("", quote(text) + " is no number, symbol or list of them");
}

}  // namespace

std::vector<PastedCall> find_calls(std::string_view text, std::string_view first) {
  std::vector<PastedCall> calls;
  std::int64_t line = 1;
  bool after_bracket = false;
  while (!text.empty()) {
    const std::string_view word = leading_word(text);
    if (std::ranges::count(type_words, word) == 0) {
      const char letter = text.front();
      if (letter == '\n' || (letter == '\r' && !text.starts_with("\r\n"))) ++line;
      if (letter == '[' || letter == ',' || !word.empty()) after_bracket = letter == '[';
      text.remove_prefix(std::max<std::size_t>(1, word.size()));
      continue;
    }
    Argument argument{.type = take_front(text, up_to(text, " \t").size())};
    argument.name = leading_word(text);
    std::string_view rest = text;
    take_front(rest, argument.name.size());
    const bool is_whole = !argument.name.empty() && take_front(rest, 1) == "=";
    // A tensor that is cut short still counts, so that its call is reported and not lost.
    if (!is_whole && argument.type.find("<[") == std::string_view::npos) continue;
    if (is_whole) {
      argument.value = trimmed(take_front(rest, up_to(rest, ",]|`").size()));
      // Python prints a list of arguments in single quotes.
      if (argument.value.ends_with('\'')) argument.value.remove_suffix(1);
      if (argument.value.starts_with('\'')) argument.value.remove_prefix(1);
      text = rest;
    }
    if (calls.empty() || after_bracket || argument.name == first) calls.push_back({line});
    calls.back().arguments.push_back(argument);
    after_bracket = false;
  }
  return calls;
}

Json parse_value(std::string_view text) { return parse_entry(text, 0); }

}  // namespace tilelab::internal::aten
