// Small helpers for words, numbers and users' text in messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tilelab/dtype.hpp>
#include <vector>

namespace tilelab::internal {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
/// "reduce_sum" for "ReduceSum".
std::string snake_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Cuts at each of the characters in `separators`, and keeps the empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// The whole of `text` as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// A user's text made safe for a terminal: control characters are escaped.
std::string printable(std::string_view text);
/// Printable, and cut short enough for a message.
std::string shortened(std::string_view text);
/// Shortened, in quotes.
std::string quote(std::string_view text);
/// The shortest text that reads back as the element.
std::string element_text(Bits bits, DType dtype);
/// With as many digits as the dtype has: "0x3f80".
std::string hex_bits(Bits bits, DType dtype);
/// "196,608"
std::string grouped(std::int64_t number);
/// "37%", or "0%" if `whole` is 0.
std::string percent_of(double part, double whole = 1);
/// "192 KiB"
std::string byte_size(std::int64_t bytes);
/// "1 core", "48 cores"
std::string counted(std::int64_t count, std::string_view noun);

/// The known name that `given` is probably a slip for, or null.
const std::string* nearest_name(std::string_view given, const std::vector<std::string>& known);

/// "unknown mode "x". Did you mean "y"? Use one of: y, z."
std::string unknown(std::string_view kind, std::string_view given, const std::vector<std::string>& known);

}  // namespace tilelab::internal
