// Reads numbers in any locale's spelling.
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
std::optional<double> reading(std::string_view cell, char decimal, bool whole) {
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
  if (!std::isfinite(value) || (whole && (value != std::floor(value) || std::abs(value) > largest_whole))) {
    return std::nullopt;
  }
  return value;
}

}  // namespace

void SheetNumbers::learn(std::string_view cell, bool whole) {
  const bool with_point = reading(cell, '.', whole).has_value();
  const bool with_comma = reading(cell, ',', whole).has_value();
  decimal_points_ = decimal_points_ || (with_point && !with_comma);
  decimal_commas_ = decimal_commas_ || (with_comma && !with_point);
}

double SheetNumbers::read(std::string_view cell) const { return read(cell, false); }

std::int64_t SheetNumbers::read_whole(std::string_view cell) const {
  return static_cast<std::int64_t>(read(cell, true));
}

double SheetNumbers::read(std::string_view cell, bool whole) const {
  const std::optional<double> with_point = reading(cell, '.', whole);
  const std::optional<double> with_comma = reading(cell, ',', whole);
  if (!with_point && !with_comma) {
    throw Error("", fmt::format("expected a {}number, such as 64, not {}.", whole ? "whole " : "", quote(cell)));
  }
  if (!with_point) return *with_comma;
  if (!with_comma || *with_point == *with_comma) return *with_point;
  if (decimal_points_ != decimal_commas_) return decimal_points_ ? *with_point : *with_comma;
  const auto [small, large] = std::minmax(*with_point, *with_comma);
  throw Error("", fmt::format("{} could be {} or {}. Write {} without a separator, or {:.4f} with four decimals.",
                              quote(cell), large, small, large, small));
}

}  // namespace tilelab::internal
