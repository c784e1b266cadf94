// One tile of a constant pad with gaps between the input's elements, or whose constant is a tensor.
#pragma once

#include "pad/amounts.hpp"

namespace tilelab {

/// Sets the expansion and the first input's access, from which the cuts follow.
void describe_spaced_fill(const Call& call, const Padding& padding, Operation& operation);

}  // namespace tilelab
