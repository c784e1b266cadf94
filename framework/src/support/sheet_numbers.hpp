// Reads the number in one cell of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilelab::internal {

/// Nothing if the cell is no number. `decimal_mark` is the file's, a point or a comma. A cell that can only be read
/// with the other mark, such as "160,5" in a file of points, is read so. Throws `Error` for one such as "1,263" there.
std::optional<double> sheet_number(std::string_view cell, char decimal_mark);

/// Likewise, for a cell that must be whole.
std::optional<std::int64_t> sheet_integer(std::string_view cell, char decimal_mark);

}  // namespace tilelab::internal
