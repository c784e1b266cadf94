// The definition of `pad`, element by element.
#pragma once

#include "pad/amounts.hpp"

namespace tilelab {

void pad_reference(std::span<const Tensor> inputs, const Padding& padding, Tensor& result);

}  // namespace tilelab
