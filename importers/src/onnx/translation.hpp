// Translates one ONNX node into a function of tilelab's ops.
#pragma once

#include <tilelab/elementwise.hpp>

#include "onnx/shapes.hpp"

namespace tilelab::internal::model {

class NodeBuilder;

struct Rule {
  /// A row of a table may list several op types, separated by spaces.
  std::string op_type;
  /// tilelab's name for the op. A row leaves it empty if the name is `op_type` in snake case.
  std::string op;
  /// The attributes whose meaning is known, separated by spaces. A node with any other attribute is left out.
  std::string_view attributes;
  std::size_t max_inputs;
  /// Returns the node's last output.
  Value (*build)(NodeBuilder&);
};

/// One rule for each op type.
const std::vector<Rule>& rules();
/// The rows for the ops that tilelab has no operator for, and builds from several.
std::vector<Rule> composite_rules();
/// The rows for products, and for the ops that slide a window over an image or resize it.
std::vector<Rule> product_rules();
/// The rows for the ops that take indices, or return indices.
std::vector<Rule> index_rules();

/// The first input, cut to those slices.
Value sliced_input(NodeBuilder& builder, const std::vector<SlicedAxis>& slices);

/// The node's work, with `floats` in place of every float type. Throws `Error` with the reason if it can't be built.
Function translate(const Node& node, const Rule& rule, std::optional<DType> floats);

/// The name of an ONNX type. A float type gets the name of `floats`, if that is given.
std::string deployed_type(int64_t type, std::optional<DType> floats);

/// `tensor` is the name that the error gives if a length is unknown.
DimList dim_list(const Elements& lengths, const std::string& tensor);

/// What a rule builds with. Every method throws `Error`, with the reason, if the node can't be built that way.
class NodeBuilder {
 public:
  NodeBuilder(const Node& source, const Rule& its_rule, std::optional<DType> floats)
      : node(source), rule(its_rule), function(source.name), floats_(floats) {}

  DType dtype(int64_t type) const;
  /// One of the node's inputs, which is declared at its first use.
  Value input(std::size_t index);
  /// The only element of a constant, within the range of the dtype that it is deployed in.
  std::optional<Scalar> number(const TensorInfo& constant) const;
  /// The input as a number if it can be one beside the input `other`, and otherwise as a tensor.
  ValueOrNumber operand(std::size_t index, std::size_t other);
  /// Two inputs, of which at most one becomes a number.
  std::vector<ValueOrNumber> operands(std::size_t first);
  /// The shape of the node's first result. One unknown length is -1.
  DimList result_shape() const;

  /// Calls the rule's op.
  Value apply(const std::vector<ValueOrNumber>& inputs, Attributes attributes = {}) const;
  /// Makes the value the node's next output. The output doesn't get ONNX's name, whose slashes can't name a file.
  void give(const Value& value);

  const Node& node;
  const Rule& rule;
  Function function;

 private:
  std::optional<Scalar> number_beside(std::size_t index, std::size_t other) const;

  std::optional<DType> floats_;
  std::map<std::string, Value> inputs_;
  std::size_t outputs_ = 0;
};

}  // namespace tilelab::internal::model
