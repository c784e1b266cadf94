// Reads an ONNX model as a graph of nodes, each with its function or the reason that it has none.
#pragma once

#include <set>
#include <tilelab/onnx.hpp>

namespace tilelab::internal {

struct OnnxGraph {
  /// The graph's `notes` are left empty.
  ModelGraph graph;
  int64_t opset = 0;
  /// The dimensions that were given no value.
  std::set<std::string> open_symbols;
};

/// With `keeps_open`, dimensions without a value stay symbols in the functions. Otherwise they are 1.
OnnxGraph read_onnx_graph(const std::filesystem::path& path, const OnnxOptions& options, bool keeps_open);

std::string open_symbol_note(const std::string& symbol);

}  // namespace tilelab::internal
