// Reads a table as spreadsheets save it.
#include "calibration/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tilelab/error.hpp>

#include "support/encoding.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::string_view csv_separators = ",;\t|";
constexpr int64_t last_header_line = 1000;
constexpr std::size_t most_cells = 1024;

/// Every line ends in '\n', and no-break spaces are plain ones.
std::string plain_text(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("", "isn't text. Export the sheet as CSV.");
  const std::initializer_list<std::pair<std::string_view, char>> forms = {
      {"\r\r\n", '\n'}, {"\r\n", '\n'}, {"\r", '\n'}, {"\u00A0", ' '}, {"\u202F", ' '}};
  std::string plain;
  while (!text.empty()) {
    const auto* form = std::ranges::find_if(forms, [&](const auto& pair) { return text.starts_with(pair.first); });
    plain += form != forms.end() ? form->second : text.front();
    text.remove_prefix(form != forms.end() ? form->first.size() : 1);
  }
  return plain + '\n';
}

/// A place in plain text.
struct CsvCursor {
  std::string_view rest;
  int64_t line = 1;
  char separator = ',';

  [[noreturn]] void fail(std::string message) const { throw Error(fmt::format("line {}", line), std::move(message)); }

  char take() {
    const char character = rest.front();
    rest.remove_prefix(1);
    line += character == '\n' ? 1 : 0;
    return character;
  }

  std::string_view this_line() const { return rest.substr(0, rest.find('\n')); }

  void skip_line() {
    while (take() != '\n') {
    }
  }

  std::string take_quoted() {
    const CsvCursor opening = *this;
    std::string cell;
    for (take(); !rest.empty();) {
      const char character = take();
      if (character == '"' && !rest.starts_with('"')) return cell;
      cell += character == '"' ? take() : character;
    }
    opening.fail("a quote opens here and never closes. Close it, or remove it.");
  }

  /// Stops at the separator or the line's end.
  std::string take_cell() {
    while (rest.front() == ' ') take();
    const CsvCursor start = *this;
    const bool quoted = rest.front() == '"';
    const std::string inside = quoted ? take_quoted() : "";
    std::string outside;
    while (rest.front() != separator && rest.front() != '\n') outside += take();
    if (quoted && !trimmed(outside).empty()) {
      start.fail("a quoted cell goes on after its closing quote. Write a quote inside a cell as \"\".");
    }
    return std::string(trimmed(quoted ? inside : outside));
  }

  CsvRecord take_record() {
    CsvRecord record = {line, {}};
    do {
      if (record.cells.size() == most_cells) fail(fmt::format("has more than {} cells. Remove some.", most_cells));
      record.cells.push_back(take_cell());
    } while (take() != '\n');
    return record;
  }
};

int64_t names_in(std::string_view line, char separator, const std::vector<std::string>& names) {
  constexpr std::size_t longest_header = 1 << 16;
  std::string unquoted(line.substr(0, longest_header));
  std::erase(unquoted, '"');
  std::vector<std::string> headings;
  for (const std::string_view cell : split(unquoted, {&separator, 1})) headings.push_back(column_name(cell));
  return std::ranges::count_if(names, [&](const std::string& name) { return std::ranges::count(headings, name) > 0; });
}

/// Titles and a "sep=;" line hold fewer of the names, and are passed over.
CsvCursor find_header(std::string_view text, const std::vector<std::string>& names) {
  CsvCursor header;
  int64_t most = 1;
  for (CsvCursor at = {text}; !at.rest.empty() && at.line <= last_header_line; at.skip_line()) {
    for (const char separator : csv_separators) {
      const int64_t count = names_in(at.this_line(), separator, names);
      if (count <= most) continue;
      most = count;
      header = {at.rest, at.line, separator};
    }
  }
  if (header.rest.empty()) throw Error("", fmt::format("has no header. Start with the line {}", joined(names, ",")));
  return header;
}

}  // namespace

std::string column_name(std::string_view heading) {
  std::string name = lower_case(trimmed(heading));
  std::ranges::replace_if(
      name, [](char character) { return character == ' ' || character == '-'; }, '_');
  return name;
}

std::vector<CsvRecord> read_csv(std::string bytes, const std::vector<std::string>& names, std::size_t most_rows) {
  const std::string text = plain_text(to_utf8(std::move(bytes)));
  CsvCursor cursor = find_header(text, names);
  std::vector<CsvRecord> records = {cursor.take_record()};
  while (!cursor.rest.empty()) {
    if (cursor.rest.starts_with('#')) {
      cursor.skip_line();
      continue;
    }
    CsvRecord record = cursor.take_record();
    const bool blank = std::ranges::all_of(record.cells, &std::string::empty);
    if (blank || record.cells == records.front().cells) continue;
    if (records.size() > most_rows) {
      throw Error("", fmt::format("has more than {} rows. Average the repeated ones.", most_rows));
    }
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace tilelab::internal
