// Integer rounding, and shares of a whole.
#pragma once

#include <cstdint>

namespace tilelab::internal {

/// For a `value` of zero or more.
constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor + static_cast<std::int64_t>(value % divisor != 0);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return ceil_div(value, step) * step; }

constexpr double real(std::int64_t value) { return static_cast<double>(value); }

/// `part` over `whole`, or 0 if `whole` is 0.
constexpr double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace tilelab::internal
