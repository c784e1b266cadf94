// Reads a table as spreadsheets save it, and quotes a cell for writing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilelab::internal {

struct CsvRecord {
  int64_t line = 0;
  /// The cells, without their quotes or the spaces around them.
  std::vector<std::string> cells;
};

struct CsvTable {
  CsvRecord header;
  /// Without blank rows, comments and repeats of the header.
  std::vector<CsvRecord> rows;
  /// A comma in a file that semicolons separate, and a point in any other.
  char decimal_mark = '.';
};

/// "Out dtype" as "out_dtype".
std::string column_name(std::string_view heading);

/// The header is the first line with the most of `names`, and shows the separator. Throws `Error` for bytes that
/// aren't text, no header, a broken quote, or more than `most_rows` rows.
CsvTable read_csv(std::string bytes, const std::vector<std::string>& names, std::size_t most_rows);

/// `text` in quotes, with each quote inside it doubled.
std::string csv_quoted(std::string_view text);

}  // namespace tilelab::internal
