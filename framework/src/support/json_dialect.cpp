// Rewrites JSON as people type it into strict JSON.
#include "support/json_dialect.hpp"

#include <algorithm>
#include <cctype>
#include <limits>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '+' || letter == '.';
}

class DialectScanner {
 public:
  explicit DialectScanner(StrictJson& result) : text_(result.text), special_numbers_(result.special_numbers) {}

  void run() {
    while (at_ < text_.size()) {
      const char letter = text_[at_];
      if (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r') {
        ++at_;
      } else if (!blank_comment()) {
        take_token(letter);
      }
    }
  }

 private:
  bool blank_comment() {
    const std::string_view rest = std::string_view(text_).substr(at_);
    std::size_t length = 0;
    if (rest.starts_with("//") || rest.starts_with('#')) length = std::min(rest.find_first_of("\r\n"), rest.size());
    if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) at_ = text_.size();  // the parser stops here, and says why
      if (end == std::string_view::npos) return true;
      length = end + 2;
    }
    for (const std::size_t end = at_ + length; at_ < end; ++at_) {
      if (text_[at_] != '\n') text_[at_] = ' ';
    }
    return length > 0;
  }

  void take_token(char first) {
    if ((first == ']' || first == '}') && open_comma_ != std::string::npos) text_[open_comma_] = ' ';
    open_comma_ = first == ',' && after_value_ ? at_ : std::string::npos;
    after_value_ = first != ',' && first != ':' && first != '[' && first != '{';
    if (is_in_word(first)) return take_word();
    ++at_;
    if (first != '"') return;
    while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    ++at_;
  }

  void take_word() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
    const std::size_t length = at_ - start;
    const bool negative = text_[start] == '-';
    const std::size_t sign = negative || text_[start] == '+' ? 1 : 0;
    if (length == sign || std::isdigit(static_cast<unsigned char>(text_[start + sign])) != 0) {
      ++numbers_;
      return;
    }
    const std::string word = lower_case(std::string_view(text_).substr(start + sign, length - sign));
    if (word == "nan" || word == "inf" || word == "infinity") {
      using Limits = std::numeric_limits<double>;
      special_numbers_[numbers_++] = word == "nan" ? Limits::quiet_NaN()
                                     : negative    ? -Limits::infinity()
                                                   : Limits::infinity();
      text_.replace(start, length, length, '0');
      text_[start + 1] = '.';
    } else if (sign == 0 && (word == "true" || word == "false" || word == "null" || word == "none")) {
      text_.replace(start, length, word == "none" ? "null" : word);
    }
  }

  std::string& text_;
  std::map<std::int64_t, double>& special_numbers_;
  std::size_t at_ = 0;
  std::int64_t numbers_ = 0;
  bool after_value_ = false;
  /// The position of the last token, if it is a comma that follows a value.
  std::size_t open_comma_ = std::string::npos;
};

}  // namespace

StrictJson to_strict_json(std::string text) {
  StrictJson result{std::move(text), {}};
  DialectScanner(result).run();
  return result;
}

}  // namespace tilelab::internal
