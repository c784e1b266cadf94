// Follows what is known of each tensor through an ONNX model, node by node.
#pragma once

#include <set>
#include <tilelab/attribute.hpp>

#include "onnx/nodes.hpp"

namespace tilelab::internal::model {

class Inference {
 public:
  /// Binds the inputs' open dimensions to `symbols`. A dimension without a value stays a symbol if `keeps_open`, and is
  /// 1 if not. Throws `Error` for a symbol that the model doesn't have.
  Inference(ModelFile& file, Bindings symbols, bool keeps_open);

  /// Fills in the node's inputs and outputs. Nodes must come in order.
  void visit(std::size_t index, Node& node);
  /// Takes a shape or a type that only tilelab's own ops could tell.
  void learn(const std::string& tensor, const TensorInfo& found);

  /// Whether the tensor's elements are settled before the model runs, even if they weren't folded.
  bool is_constant(const std::string& tensor) const { return constants_.contains(tensor); }
  /// Why a shape or a value of the node's inputs is unknown, traced to the first cause. Empty if all are known.
  std::string root_cause(const Node& node) const;
  /// The dimensions that were given no value.
  const std::set<std::string>& open_symbols() const { return open_; }

 private:
  void infer(std::size_t index, Node& node);
  bool fold_into(Node& node);
  TensorInfo completed(TensorInfo tensor, const std::string& name);
  bool gives_constants(const Node& node) const;
  std::string own_cause(const Node& node) const;

  ModelFile& file_;
  Bindings symbols_;
  std::set<std::string> open_;
  std::set<std::string> constants_;
  std::map<std::string, std::string> causes_;
  int64_t folded_elements_ = 0;
};

}  // namespace tilelab::internal::model
