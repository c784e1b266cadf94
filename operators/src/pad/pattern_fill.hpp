// One tile of a pad that reflects, replicates or wraps its input.
#pragma once

#include "pad/amounts.hpp"

namespace tilelab {

/// Sets the expansion, the access and the cuts of a pad whose new elements repeat the input's.
void describe_pattern_fill(const TensorType& input, const Padding& padding, Operation& operation);

}  // namespace tilelab
