// Writes rows of CSV that a spreadsheet shows as they are.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace tilelab::internal {

void write_csv_row(OutputFile& file, std::vector<std::string> cells);

}  // namespace tilelab::internal
