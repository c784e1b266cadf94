// Text in aligned columns.
#include "report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The width in terminal columns, as fmt pads: two for CJK and emoji. No text has more columns than bytes.
std::size_t display_width(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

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
