// Prints JSON.
#include <fmt/core.h>

#include <cmath>

#include "support/json.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t json_line_width = 120;
constexpr std::size_t json_indent_step = 2;

std::string json_double(double number) {
  if (std::isnan(number)) return "\"nan\"";
  if (std::isinf(number)) return number < 0 ? "\"-inf\"" : "\"inf\"";
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// Appends values on one line. It gives up once the text passes `limit`, so a failed try costs no more than a line.
class JsonLine {
 public:
  JsonLine(std::string& text, std::size_t limit) : text_(text), limit_(limit) {}

  bool append(const Json& json) {
    if (const auto* items = json.as<Json::Array>()) return append_all("[", *items, "]");
    if (const auto* members = json.as<Json::Object>()) return append_all("{", *members, "}");
    if (const auto* string = json.as<std::string>()) return append_string(*string);
    if (const auto* integer = json.as<int64_t>()) return put(std::to_string(*integer));
    if (const auto* number = json.as<double>()) return put(json_double(*number));
    if (const auto* flag = json.as<bool>()) return put(*flag ? "true" : "false");
    return put("null");
  }

 private:
  bool append(const Json::Member& member) { return append_string(member.key) && put(": ") && append(member.value); }
  bool append_string(const std::string& string) {
    return text_.size() + string.size() <= limit_ && put(json_string(string));
  }
  bool put(std::string_view piece) { return text_.append(piece).size() <= limit_; }

  template <typename Entry>
  bool append_all(std::string_view open, const std::vector<Entry>& entries, std::string_view close) {
    if (!put(open)) return false;
    for (const Entry& entry : entries) {
      if (&entry != entries.data()) text_ += ", ";
      if (!append(entry)) return false;
    }
    return put(close);
  }

  std::string& text_;
  std::size_t limit_;
};

class JsonPage {
 public:
  std::string written(const Json& json) && {
    append(json, 0, "\n");
    return std::move(text_);
  }

 private:
  void append(const Json& json, std::size_t indent, std::string_view suffix) {
    const std::size_t start = text_.size();
    const std::size_t comma = suffix == "," ? 1 : 0;
    if (!JsonLine(text_, line_start_ + json_line_width - comma).append(json)) {
      text_.resize(start);
      append_broken(json, indent);
    }
    text_ += suffix;
  }

  void append(const Json::Member& member, std::size_t indent, std::string_view suffix) {
    text_.append(json_string(member.key)).append(": ");
    append(member.value, indent, suffix);
  }

  void append_broken(const Json& json, std::size_t indent) {
    if (const auto* items = json.as<Json::Array>()) return append_lines('[', *items, ']', indent);
    if (const auto* members = json.as<Json::Object>()) return append_lines('{', *members, '}', indent);
    text_ += json.compact();
  }

  template <typename Entry>
  void append_lines(char open, const std::vector<Entry>& entries, char close, std::size_t indent) {
    text_ += open;
    for (const Entry& entry : entries) {
      start_line(indent + json_indent_step);
      append(entry, indent + json_indent_step, &entry == &entries.back() ? "" : ",");
    }
    if (!entries.empty()) start_line(indent);
    text_ += close;
  }

  void start_line(std::size_t indent) {
    text_ += '\n';
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string Json::compact() const {
  std::string text;
  JsonLine(text, std::string::npos).append(*this);
  return text;
}

std::string Json::pretty() const { return JsonPage().written(*this); }

}  // namespace tilelab::internal
