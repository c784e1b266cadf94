#include "report/table.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

struct WidthRange {
  char32_t first;
  char32_t last;
  std::size_t width;
};

constexpr auto width_ranges = std::to_array<WidthRange>({
    {0x0300, 0x036F, 0},    // combining marks
    {0x1100, 0x115F, 2},    // Hangul Jamo
    {0x200B, 0x200F, 0},    // zero-width spaces and joiners
    {0x2E80, 0xA4CF, 2},    // CJK and kana
    {0xAC00, 0xD7A3, 2},    // Hangul
    {0xF900, 0xFAFF, 2},    // CJK compatibility
    {0xFE00, 0xFE0F, 0},    // variation selectors
    {0xFF00, 0xFF60, 2},    // full-width forms
    {0x1F300, 0x1FAFF, 2},  // emoji
    {0x20000, 0x3FFFD, 2},  // rare CJK
});

std::size_t width_of(char32_t code) {
  for (const WidthRange& range : width_ranges) {
    if (code >= range.first && code <= range.last) return range.width;
  }
  return 1;
}

/// Removes the first character from `text`, and returns it.
char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto leading_ones = static_cast<std::size_t>(std::countl_one(lead));
  const std::size_t length = std::clamp<std::size_t>(leading_ones, 1, text.size());
  char32_t code = lead & (0x7FU >> leading_ones);
  for (const char byte : text.substr(1, length - 1)) code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  text.remove_prefix(length);
  return code;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_code_point(text));
  return width;
}

Table::Table(const std::vector<Column>& columns) : widths_(columns.size()) {
  std::vector<std::string> headings;
  for (const Column& column : columns) {
    aligns_.push_back(column.align);
    headings.push_back(column.heading);
  }
  if (!std::ranges::all_of(headings, &std::string::empty)) add(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(widths_.size());
  for (std::size_t column = 0; column < row.size(); ++column) {
    row[column] = printable(row[column]);
    widths_[column] = std::max(widths_[column], display_width(row[column]));
  }
  rows_.push_back(std::move(row));
}

std::string Table::text(std::string_view indent) const {
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths_[column] - display_width(row[column]), ' ');
      line += aligns_[column] == Align::left ? row[column] + gap : gap + row[column];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace tilelab::internal
