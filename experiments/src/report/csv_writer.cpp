// Writes rows of CSV that a spreadsheet shows as they are.
#include "report/csv_writer.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string csv_cell(std::string text) {
  // A spreadsheet would take these for a formula.
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_integer(text)) text = fmt::format("'{}", text);
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

void write_csv_row(OutputFile& file, std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = csv_cell(std::move(cell));
  file.write(joined(cells, ",") + "\r\n");
}

}  // namespace tilelab::internal
