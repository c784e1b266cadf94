// Translates one ONNX node into tilelab's ops.
#pragma once

#include "onnx/nodes.hpp"
#include "support/json.hpp"

namespace tilelab::internal::model {

class CaseWriter;

struct Rule {
  std::string op_type;
  /// tilelab's name.
  std::string op;
  /// Those whose meaning is known. A node with any other is left out.
  std::vector<std::string> attributes;
  std::size_t max_inputs;
  void (*write)(CaseWriter&);
};

const std::vector<Rule>& rules();

/// The node as an experiment, with `floats` in place of every float type. Throws `Error` with the reason if it has
/// none.
Json translate(const Node& node, const Rule& rule, std::optional<DType> floats);

}  // namespace tilelab::internal::model
