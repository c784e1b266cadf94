// Evaluates the small constant subgraphs that exporters write for amounts, axes and shapes.
#pragma once

#include <span>

#include "onnx/nodes.hpp"

namespace tilelab::internal::model {

/// The node's results if they are small constants, and otherwise none. `node.outputs` must hold the inferred shapes.
/// Throws `Error` if the operands can't be folded.
std::vector<TensorInfo> fold(const Node& node);

/// Computes one element of an elementwise op from one element of each input. Empty for any other op.
using Formula = std::function<Element(const Node& node, std::span<const Element> operands)>;
Formula formula_of(const std::string& op_type);
int64_t formula_type(const Node& node);

/// The element as a tensor of `type` holds it. Unknown if the element doesn't fit the type.
Element cast_element(const Element& element, int64_t type);

}  // namespace tilelab::internal::model
