// Reads a table as spreadsheets save it, and quotes a cell for writing.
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

/// Every line ends in '\n', and no-break spaces are plain spaces.
std::string plain_text(std::string_view text) {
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

/// libcsv reports no positions, so it is given one line at a time.
CsvRecord take_record(CsvCursor& at) {
  struct Parsed {
    CsvRecord record;
    bool has_ended = false;
  } parsed = {{at.line, {}}};
  const auto add_cell = [](void* cell, std::size_t size, void* state) {
    std::vector<std::string>& cells = static_cast<Parsed*>(state)->record.cells;
    if (cells.size() <= most_cells) cells.emplace_back(trimmed({static_cast<char*>(cell), size}));
  };
  const auto end_record = [](int /*terminator*/, void* state) { static_cast<Parsed*>(state)->has_ended = true; };
  const auto error = [&](std::string message) {
    return Error(fmt::format("line {}", parsed.record.line), std::move(message));
  };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);  // strict, since a stray quote would swallow rows
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, at.separator);
  for (; !parsed.has_ended; at.skip_line()) {
    if (at.rest.empty()) throw error("a quote opens here and never closes. Close it, or remove it.");
    const std::size_t size = at.this_line().size() + 1;
    if (csv_parse(&parser, at.rest.data(), size, add_cell, end_record, &parsed) != size)
      throw error("has a stray quote. Put the whole cell in quotes, and write a quote inside it as \"\".");
  }
  if (parsed.record.cells.size() > most_cells)
    throw error(fmt::format("has more than {} cells. Remove some.", most_cells));
  return std::move(parsed.record);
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

CsvTable read_csv(std::string bytes, const std::vector<std::string>& names, std::size_t most_rows) {
  const std::string text = plain_text(to_utf8(std::move(bytes)));
  CsvCursor cursor = find_header(text, names);
  CsvTable table = {take_record(cursor), {}, cursor.separator == ';' ? ',' : '.'};
  while (!cursor.rest.empty()) {
    if (cursor.rest.starts_with('#')) {
      cursor.skip_line();
      continue;
    }
    CsvRecord record = take_record(cursor);
    const bool blank = std::ranges::all_of(record.cells, &std::string::empty);
    if (blank || record.cells == table.header.cells) continue;
    if (table.rows.size() == most_rows) {
      throw Error("", fmt::format("has more than {} rows. Keep fewer, or split the file.", most_rows));
    }
    table.rows.push_back(std::move(record));
  }
  return table;
}

std::string csv_quoted(std::string_view text) {
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

}  // namespace tilelab::internal
