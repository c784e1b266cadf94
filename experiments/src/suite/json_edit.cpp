// Walks JSON text beside its old and new values, and edits it where they differ.
#include "suite/json_edit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tilelab/error.hpp>

#include "support/json_dialect.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::string_view json_blanks = " \t\r\n";

class JsonEditor {
 public:
  explicit JsonEditor(const std::string& text) : text_(text), strict_(to_strict_json(text).text) {}

  std::string run(const Json& before, const Json& after) {
    edit(token_from(0), before, after);
    std::ranges::stable_sort(edits_, {}, [](const Edit& one) { return std::pair(one.begin, one.end); });
    std::string result;
    std::size_t copied = 0;
    for (const Edit& one : edits_) {
      result.append(text_, copied, one.begin - copied).append(one.text);
      copied = one.end;
    }
    return result.append(text_, copied);
  }

 private:
  struct Edit {
    std::size_t begin;
    std::size_t end;
    std::string text{};
  };

  /// Offsets into the text. `comma` is the offset of the comma after the value, or `npos`.
  struct Member {
    std::size_t key = 0;
    std::size_t value = 0;
    std::size_t end = 0;
    std::size_t comma = 0;
  };

  /// The offset of the next key, value or closing bracket.
  std::size_t token_from(std::size_t at) const { return strict_.find_first_not_of(" \t\r\n,:", at); }

  std::size_t end_of(std::size_t at) const {
    for (int depth = 0;; at = token_from(at)) {
      const char first = strict_[at++];
      if (first == '"') {
        while (strict_[at] != '"') at += strict_[at] == '\\' ? 2 : 1;
        ++at;
      } else if (first == '{' || first == '[') {
        ++depth;
      } else if (first == '}' || first == ']') {
        --depth;
      } else {
        at = strict_.find_first_of(" \t\r\n,]}", at);
      }
      if (depth == 0) return at;
    }
  }

  Member member_from(std::size_t at) const {
    Member member{.key = token_from(at)};
    member.value = token_from(end_of(member.key));
    member.end = end_of(member.value);
    // `strict_` has lost its trailing commas, but converting the gap alone keeps them.
    const std::string gap = to_strict_json(text_.substr(member.end, token_from(member.end) - member.end)).text;
    member.comma = gap.find(',') == std::string::npos ? std::string::npos : member.end + gap.find(',');
    return member;
  }

  bool has_comment(std::size_t begin, std::size_t end) const {
    for (std::size_t at = begin; at < end; ++at) {
      if ((text_[at] == '/' || text_[at] == '#') && strict_[at] == ' ') return true;
    }
    return false;
  }

  void replace(std::size_t begin, std::size_t end, std::string with) {
    if (has_comment(begin, end)) {
      throw Error("",
                  fmt::format("line {}: a comment stands inside a value that must change. Move the comment out of it.",
                              1 + std::ranges::count(std::string_view(text_).substr(0, end), '\n')));
    }
    edits_.push_back({begin, end, std::move(with)});
  }

  void edit(std::size_t at, const Json& before, const Json& after) {
    if (before == after) return;
    if (before.is_object() && after.is_object()) return edit_object(at, before, after);
    if (before.is_array() && after.is_array() && before.size() == after.size()) {
      ++at;
      for (std::size_t index = 0; index < before.size(); ++index, at = end_of(at)) {
        at = token_from(at);
        edit(at, before[index], after[index]);
      }
    } else if (compact(before) != compact(after)) {  // a NaN isn't equal to itself
      replace(at, end_of(at), compact(after));
    }
  }

  void edit_object(std::size_t open, const Json& before, const Json& after) {
    std::vector<Member> kept;
    Member last{.key = open, .end = open + 1, .comma = std::string::npos};
    for (const auto& [key, value] : before.items()) {
      last = member_from(last.end);
      if (after.contains(key)) {
        edit(last.value, value, after[key]);
        kept.push_back(last);
      } else {
        remove(last);
      }
    }
    std::vector<std::string> added;
    for (const auto& [key, value] : after.items()) {
      if (!before.contains(key)) added.push_back(json_string(key) + ": " + compact(value));
    }
    const bool ends_in_comma = last.comma != std::string::npos;
    if (!kept.empty()) set_comma(kept.back(), ends_in_comma || !added.empty());
    if (!added.empty()) append(last, added, ends_in_comma, kept.empty());
  }

  void set_comma(const Member& member, bool wanted) {
    if (wanted && member.comma == std::string::npos) edits_.push_back({member.end, member.end, ","});
    if (!wanted && member.comma != std::string::npos) edits_.push_back({member.comma, member.comma + 1});
  }

  void remove(const Member& member) {
    // The blanks before the member go too, unless they indent a line that continues after the member.
    const std::size_t blanks = text_.find_last_not_of(json_blanks, member.key - 1) + 1;
    const bool starts_line = text_.find_first_of("\r\n", blanks) < member.key;
    const char next = text_[text_.find_first_not_of(" \t,", member.end)];
    replace(starts_line && next != '\r' && next != '\n' ? member.key : blanks, member.end, "");
    set_comma(member, false);
  }

  /// Appends `members` to an object. Each gets its own line if the closing brace is on its own line.
  void append(const Member& last, const std::vector<std::string>& members, bool ends_in_comma, bool are_first) {
    const std::size_t close = token_from(last.end);
    const std::size_t blanks = text_.find_last_not_of(json_blanks, close - 1) + 1;
    const std::string_view tail = std::string_view(text_).substr(blanks, close - blanks);
    std::string lead = " ";
    if (tail.find('\n') != std::string_view::npos) {
      const std::size_t line = text_.rfind('\n', last.key) + 1;
      lead = (tail.find('\r') != std::string_view::npos ? "\r\n" : "\n") +
             text_.substr(line, text_.find_first_not_of(" \t", line) - line);
    }
    const std::string text = joined(members, "," + lead) + (ends_in_comma ? "," : "");
    edits_.push_back({blanks, blanks, are_first && lead == " " ? text : lead + text});
  }

  const std::string& text_;
  /// `text_` with its comments and trailing commas blanked.
  std::string strict_;
  std::vector<Edit> edits_;
};

}  // namespace

std::string edited_json(const std::string& text, const Json& before, const Json& after) {
  return JsonEditor(text).run(before, after);
}

}  // namespace tilelab::internal
