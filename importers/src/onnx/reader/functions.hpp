// Inlines a model's local functions.
#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

namespace tilelab::internal::model {

struct InlinedNode {
  /// If the node has a subgraph, every tensor that the subgraph's nodes read is appended to the node's inputs.
  onnx::NodeProto proto;
  int64_t opset = 0;
};

inline bool is_own_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// The version of ONNX's own operators that a model or a function asks for.
template <typename Owner>
int64_t opset_of(const Owner& owner, int64_t fallback) {
  for (const auto& opset : owner.opset_import()) fallback = is_own_domain(opset.domain()) ? opset.version() : fallback;
  return fallback;
}

/// The graph's nodes, with each function call inlined. Throws `Error` for recursion, or past `max_nodes`.
std::vector<InlinedNode> inlined_nodes(const onnx::ModelProto& model);

}  // namespace tilelab::internal::model
