// The search for a product's m, n, k and depth in L1. Each candidate is bounded and timed as any other tile is.
#pragma once

#include "schedule/search.hpp"

namespace tilelab::internal {

/// As `choose_schedule`. Throws `Error`, naming the memory and a tile that would fit, if the given tile doesn't fit.
PricedChoice choose_product_schedule(const std::shared_ptr<const Group>& group, const Setting& setting, Budget* budget);

}  // namespace tilelab::internal
