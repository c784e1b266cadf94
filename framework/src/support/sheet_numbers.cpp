// Reads the number in one cell of a table.
#include "support/sheet_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tilelab/error.hpp>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t longest_number = 64;
constexpr double largest_whole = 0x1p53;

/// The digits of "1,234,567", or none if the groups aren't thousands.
std::optional<std::string> ungrouped(std::string_view digits, std::string_view marks) {
  const std::vector<std::string_view> groups = split(digits, marks);
  if (groups.size() <= 1) return std::string(digits);
  std::string plain(groups.front());
  if (plain.empty() || plain.size() > 3 || plain.starts_with('0')) return std::nullopt;
  for (std::size_t index = 1; index < groups.size(); ++index) {
    if (groups[index].size() != 3) return std::nullopt;
    plain += groups[index];
  }
  return plain;
}

/// The cell's value if `decimal` is the decimal mark.
std::optional<double> reading(std::string_view cell, char decimal) {
  if (cell.size() > longest_number) return std::nullopt;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t end = std::min(cell.find(decimal), cell.size());
  const std::optional<std::string> digits = ungrouped(cell.substr(0, end), decimal == '.' ? ", '" : ". '");
  if (!digits) return std::nullopt;
  const std::string text = end < cell.size() ? fmt::format("{}.{}", *digits, cell.substr(end + 1)) : *digits;
  const bool grouped_exponent = digits->size() != end && text.find_first_of("eE") != std::string::npos;
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (grouped_exponent || error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

bool is_whole(double value) { return value == std::floor(value) && std::abs(value) <= largest_whole; }

std::optional<double> cell_value(std::string_view cell, char decimal_mark, bool must_be_whole) {
  const std::optional<double> own = reading(cell, decimal_mark);
  if (own && cell.find(decimal_mark) != std::string_view::npos) return own;
  const std::optional<double> other = reading(cell, decimal_mark == '.' ? ',' : '.');
  if (!own) return other;
  if (!other || *other == *own || (must_be_whole && !is_whole(*other))) return own;
  throw Error("", fmt::format("{} could be {} or {}. Write no thousands separator, and {} before decimals.",
                              quote(cell), *own, *other, decimal_mark == '.' ? "a point" : "a comma"));
}

}  // namespace

std::optional<double> sheet_number(std::string_view cell, char decimal_mark) {
  return cell_value(cell, decimal_mark, false);
}

std::optional<std::int64_t> sheet_integer(std::string_view cell, char decimal_mark) {
  const std::optional<double> value = cell_value(cell, decimal_mark, true);
  return value && is_whole(*value) ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

}  // namespace tilelab::internal
