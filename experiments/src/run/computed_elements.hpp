// Tells an output's computed elements from those that were only moved or filled in.
#pragma once

#include <set>
#include <tilelab/function.hpp>
#include <tilelab/simulate.hpp>

namespace tilelab::internal {

/// By output, a flag for each element in row-major order.
using ElementMasks = std::map<std::string, std::vector<bool>>;

/// For each float output in `outputs`, the elements that hold a result of arithmetic.
ElementMasks computed_elements(const Function& function, const Bindings& symbols, const Tensors& inputs,
                               const std::set<std::string>& outputs);

}  // namespace tilelab::internal
