// A second check of a float sum. The bound on its rounding grows with the sum of the terms' sizes, until a lost tile
// hides under the bound. So the sum runs again with the same tiles and cores, on one small whole number in each tile.
#pragma once

#include "lowering/kernels.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// Nothing unless the kernel accumulates many terms in fp32, under an error bound.
std::function<std::optional<ExactPass>()> exact_pass_of(const Choice& choice, const Machine& machine);

}  // namespace tilelab::internal
