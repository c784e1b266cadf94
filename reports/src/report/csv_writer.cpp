// Writes rows of CSV whose text a spreadsheet won't take for formulas.
#include "report/csv_writer.hpp"

#include "support/csv.hpp"

namespace tilelab::internal {

CsvCell::CsvCell(std::string text) : written(std::move(text)) {
  if (written.find_first_of("=+-@\t\r") == 0) written.insert(written.begin(), '\'');
  if (written.find_first_of(",\"\r\n") != std::string::npos) written = csv_quoted(written);
}

void write_csv_row(OutputFile& file, const std::vector<CsvCell>& cells) {
  std::string line;
  for (const CsvCell& cell : cells) line.append(&cell == cells.data() ? "" : ",").append(cell.written);
  file.write(line + "\r\n");
}

}  // namespace tilelab::internal
