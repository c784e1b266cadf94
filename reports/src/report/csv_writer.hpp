// Writes rows of CSV whose text a spreadsheet won't take for formulas.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace tilelab::internal {

/// A cell as it stands in the file. Text that a spreadsheet would compute, such as "=a" or "+1", gets an apostrophe in
/// front, so a number that may be negative must be given as a number.
struct CsvCell {
  CsvCell(std::string text);
  CsvCell(const char* text) : CsvCell(std::string(text)) {}
  CsvCell(int64_t number) : written(std::to_string(number)) {}

  std::string written;
};

void write_csv_row(OutputFile& file, const std::vector<CsvCell>& cells);

}  // namespace tilelab::internal
