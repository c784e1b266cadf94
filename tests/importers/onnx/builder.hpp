// Builds ONNX models for the tests and the benchmarks.
#pragma once

#include <onnx/onnx_pb.h>

#include <tilelab/onnx.hpp>

#include "helpers/support.hpp"

namespace tilelab::test {

using Names = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

/// A model with the input "x" of shape [batch, 3, 8, 8]. An attribute goes to the last node.
class Builder {
 public:
  explicit Builder(int opset, int type = onnx::TensorProto::FLOAT) {
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(opset);
    input("x", {-1, 3, 8, 8}, type);
  }

  /// A length of -1 is the open dimension "batch".
  Builder& input(const std::string& name, const Numbers& shape, int type = onnx::TensorProto::FLOAT) {
    auto& added = *model_.mutable_graph()->add_input();
    added.set_name(name);
    auto& tensor = *added.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    for (const int64_t length : shape) {
      auto& dim = *tensor.mutable_shape()->add_dim();
      length < 0 ? dim.set_dim_param("batch") : dim.set_dim_value(length);
    }
    return *this;
  }

  /// It is named after its output.
  Builder& node(const std::string& op, const Names& inputs, const std::string& output) {
    last_ = function_ != nullptr ? function_->add_node() : model_.mutable_graph()->add_node();
    last_->set_op_type(op);
    last_->set_name(output);
    for (const std::string& name : inputs) last_->add_input(name);
    return also_gives(output);
  }

  Builder& also_gives(const std::string& output) {
    last_->add_output(output);
    return *this;
  }

  /// A node of the domain that local functions are in.
  Builder& call(const std::string& op, const Names& inputs, const std::string& output) {
    node(op, inputs, output).last_->set_domain("local");
    return *this;
  }

  /// Starts a local function from "in" to "out", which takes all later nodes.
  Builder& function(const std::string& name) {
    function_ = model_.add_functions();
    function_->set_domain("local");
    function_->set_name(name);
    function_->add_input("in");
    function_->add_output("out");
    return *this;
  }

  onnx::AttributeProto& attribute(const std::string& name, onnx::AttributeProto::AttributeType type) {
    auto& added = *last_->add_attribute();
    added.set_name(name);
    added.set_type(type);
    return added;
  }

  Builder& integer(const std::string& name, int64_t value) {
    attribute(name, onnx::AttributeProto::INT).set_i(value);
    return *this;
  }

  Builder& list(const std::string& name, const Numbers& values) {
    attribute(name, onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
    return *this;
  }

  onnx::TensorProto& initializer(const std::string& name, int type, const Numbers& shape) {
    auto& tensor = *model_.mutable_graph()->add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    for (const int64_t length : shape) tensor.add_dims(length);
    return tensor;
  }

  Builder& constant(const std::string& name, const Numbers& values) {
    auto& tensor = initializer(name, onnx::TensorProto::INT64, {std::ssize(values)});
    for (const int64_t value : values) tensor.add_int64_data(value);
    return *this;
  }

  Builder& scalar(const std::string& name, float value) {
    initializer(name, onnx::TensorProto::FLOAT, {}).add_float_data(value);
    return *this;
  }

  /// Floats that lie in another file, so that only their shape is known.
  Builder& weights(const std::string& name, const Numbers& shape) {
    initializer(name, onnx::TensorProto::FLOAT, shape).set_data_location(onnx::TensorProto::EXTERNAL);
    return *this;
  }

  std::string bytes() const { return model_.SerializeAsString(); }
  /// The file lasts as long as the builder.
  std::filesystem::path saved() const { return folder_.write("m.onnx", bytes()); }
  ModelGraph loaded(const OnnxOptions& options = {}) const { return load_onnx(saved(), options); }

 private:
  onnx::ModelProto model_;
  onnx::NodeProto* last_ = nullptr;
  onnx::FunctionProto* function_ = nullptr;
  TempFolder folder_;
};

}  // namespace tilelab::test
