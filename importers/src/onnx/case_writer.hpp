// Writes the experiment of one ONNX node.
#pragma once

#include <nlohmann/json.hpp>

#include "onnx/translation.hpp"

namespace tilelab::internal::model {

/// The name of ONNX's type, or that of `floats` if it is a float.
std::string deployed_type(int64_t type, std::optional<DType> floats);

/// As an experiment lists them. `tensor` is for the reason, should one be unknown.
Json lengths_json(const Elements& lengths, const std::string& tensor);

/// The axes from `first` to the last.
Json axes_from(std::size_t first, std::size_t rank);

/// All of its calls throw `Error` with the reason if the node can't be written so.
class CaseWriter {
 public:
  CaseWriter(const Node& source, const Rule& its_rule, std::optional<DType> floats)
      : node(source), rule(its_rule), floats_(floats) {}

  std::string dtype(int64_t type) const;
  /// Declares one of the node's inputs, and returns its name.
  Json input(std::size_t index);
  /// The only element of a constant, within the range of the dtype that it is deployed in.
  std::optional<Json> number(const TensorInfo& constant) const;
  /// The input as a number if it can be one beside the input `other`, and otherwise as a tensor.
  Json operand(std::size_t index, std::size_t other);
  /// Two inputs, of which at most one becomes a number.
  Json::array_t operands(std::size_t first);
  /// That of the node's first result. One unknown length is written as -1.
  Json result_shape() const;

  /// Adds an op, and returns its result's name. That is not ONNX's, whose slashes can't name a file.
  Json add(const std::string& op, Json in, const Json::object_t& attributes = {}, const std::string& suffix = "");
  void add_unary(const Json::object_t& attributes = {}) { add(rule.op, input(0), attributes); }
  /// Without this, the last op's result is the only output.
  void add_output(Json name) { json["outputs"].push_back(std::move(name)); }

  const Node& node;
  const Rule& rule;
  Json json;

 private:
  std::optional<Json> number_beside(std::size_t index, std::size_t other) const;

  std::optional<DType> floats_;
};

}  // namespace tilelab::internal::model
