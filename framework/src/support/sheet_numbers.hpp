// Reads the number in one cell of a table.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilelab::internal {

/// Nothing if the cell isn't a number. `decimal_mark` is the file's, a point or a comma. A cell that makes sense only
/// with the other mark, such as "160,5" in a file of points, is read with that mark. Throws `Error` for an ambiguous
/// cell, such as "1,263".
std::optional<double> sheet_number(std::string_view cell, char decimal_mark);

/// Like `sheet_number`, for a cell that must be a whole number.
std::optional<std::int64_t> sheet_integer(std::string_view cell, char decimal_mark);

}  // namespace tilelab::internal
