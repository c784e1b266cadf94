// Reads a table as spreadsheets save it.
#include "support/csv.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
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

  std::string_view this_line() const { return rest.substr(0, rest.find('\n')); }

  void skip_line() {
    rest.remove_prefix(this_line().size() + 1);
    ++line;
  }
};

CsvRecord take_record(CsvCursor& at) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, at.separator);
  const auto add_cell = [](void* cell, std::size_t size, void* record) {
    static_cast<CsvRecord*>(record)->cells.emplace_back(trimmed({static_cast<char*>(cell), size}));
  };
  CsvRecord record = {at.line, {}};
  int64_t cell_line = at.line;
  const auto error = [&](std::string message) { return Error(fmt::format("line {}", cell_line), std::move(message)); };
  while (!at.rest.empty()) {
    const char character = at.rest.front();
    at.rest.remove_prefix(1);
    if (parser.quoted == 0) cell_line = at.line;
    // Strict only inside quotes, where a slip would swallow rows. A cell such as 5" disk is fine.
    csv_set_opts(&parser, parser.quoted != 0 ? CSV_STRICT : 0);
    if (csv_parse(&parser, &character, 1, add_cell, nullptr, &record) != 1)
      throw error("a quoted cell goes on after its closing quote. Write a quote inside a cell as \"\".");
    if (record.cells.size() > most_cells) throw error(fmt::format("has more than {} cells. Remove some.", most_cells));
    at.line += character == '\n' ? 1 : 0;
    if (character == '\n' && parser.quoted == 0) return record;
  }
  throw error("a quote opens here and never closes. Close it, or remove it.");
}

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
  std::vector<CsvRecord> records = {take_record(cursor)};
  while (!cursor.rest.empty()) {
    if (cursor.rest.starts_with('#')) {
      cursor.skip_line();
      continue;
    }
    CsvRecord record = take_record(cursor);
    const bool blank = std::ranges::all_of(record.cells, &std::string::empty);
    if (blank || record.cells == records.front().cells) continue;
    if (records.size() > most_rows) {
      throw Error("", fmt::format("has more than {} rows. Keep fewer, or split the file.", most_rows));
    }
    records.push_back(std::move(record));
  }
  return records;
}

}  // namespace tilelab::internal
