// Evaluates the small constant subgraphs that exporters write for amounts, axes and shapes.
#pragma once

#include <span>

#include "onnx/nodes.hpp"

namespace tilelab::internal::model {

/// The node's results, if they are small constants, and otherwise none. Its `outputs` hold the inferred shapes. Throws
/// `Error` where the operands don't allow it.
std::vector<TensorInfo> fold(const Node& node);

/// One element of an elementwise op, from one of each input. Empty for an op that is none.
using Formula = std::function<Element(const Node& node, std::span<const Element> operands)>;
Formula formula_of(const std::string& op_type);
int64_t formula_type(const Node& node);

/// As a tensor of that type holds it. Unknown if it doesn't fit.
Element cast_element(const Element& element, int64_t type);

}  // namespace tilelab::internal::model
