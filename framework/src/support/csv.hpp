// Reads a table as spreadsheets save it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilelab::internal {

struct CsvRecord {
  int64_t line = 0;
  /// Without their quotes, or the spaces around them.
  std::vector<std::string> cells;
};

/// "Out dtype" as "out_dtype".
std::string column_name(std::string_view heading);

/// The header, then the rows that aren't blank or comments. The header is the first line with the most of `names`,
/// and shows the separator. Throws `Error` for no header, a broken quote, or more than `most_rows` rows.
std::vector<CsvRecord> read_csv(std::string bytes, const std::vector<std::string>& names, std::size_t most_rows);

}  // namespace tilelab::internal
