// Prints JSON.
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/json.hpp"

namespace tilelab::internal {
namespace {

Json& spell_non_finite(Json& json) {
  if (json.is_structured()) {
    for (Json& item : json) spell_non_finite(item);
  } else if (const auto* number = json.get_ptr<const double*>(); number != nullptr && !std::isfinite(*number)) {
    json = std::isnan(*number) ? "nan" : *number < 0 ? "-inf" : "inf";
  }
  return json;
}

std::string json_line(const Json& json) {
  // An indent of 0 puts a space after each colon, and a newline after each comma and inside each bracket.
  std::string text = json.dump(0, ' ', false, Json::error_handler_t::replace);
  for (std::size_t at = 0; (at = text.find(",\n", at)) != std::string::npos;) text[++at] = ' ';
  std::erase(text, '\n');
  return text;
}

/// `taken` columns of the line go to the indent, the key and the comma.
std::string json_lines(const Json& json, const std::string& margin, std::size_t taken) {
  constexpr std::size_t width = 120;
  std::string text = json_line(json);
  if (taken + text.size() <= width || !json.is_structured() || json.empty()) return text;
  const std::string inner = margin + "  ";
  text.resize(1);
  for (auto item = json.begin(); item != json.end(); ++item) {
    const std::string head = json.is_object() ? inner + json_string(item.key()) + ": " : inner;
    const std::string_view comma = std::next(item) == json.end() ? "" : ",";
    text.append("\n").append(head).append(json_lines(*item, inner, head.size() + comma.size())).append(comma);
  }
  return text.append("\n").append(margin).append(json.is_object() ? "}" : "]");
}

}  // namespace

std::string compact(Json json) { return json_line(spell_non_finite(json)); }
std::string pretty(Json json) { return json_lines(spell_non_finite(json), "", 0) + "\n"; }
std::string json_string(std::string_view text) { return json_line(text); }

}  // namespace tilelab::internal
