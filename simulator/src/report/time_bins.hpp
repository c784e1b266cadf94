// Spreads a span of cycles over bins.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilelab::internal {

/// Calls `visit(bin, cycles)` for each bin of `width` cycles that the span from `from` to `to` overlaps.
template <typename Visit>
void for_each_bin(std::int64_t from, std::int64_t to, std::int64_t width, const Visit& visit) {
  for (std::int64_t bin = from / width; bin * width < to; ++bin) {
    visit(bin, std::min(to, (bin + 1) * width) - std::max(from, bin * width));
  }
}

}  // namespace tilelab::internal
