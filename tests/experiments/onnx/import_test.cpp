// Importing small ONNX models that the tests build.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>

#include <random>
#include <tilelab/run.hpp>

#include "helpers/support.hpp"
#include "onnx/onnx_import.hpp"

namespace tilelab::internal {
namespace {

using testing::HasSubstr;
using Names = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

/// A model with the input "x" of shape [batch, 3, 8, 8].
class Builder {
 public:
  explicit Builder(int opset, int type = onnx::TensorProto::FLOAT) {
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(opset);
    auto& input = *model_.mutable_graph()->add_input();
    input.set_name("x");
    auto& tensor = *input.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    tensor.mutable_shape()->add_dim()->set_dim_param("batch");
    for (const int length : {3, 8, 8}) tensor.mutable_shape()->add_dim()->set_dim_value(length);
  }

  Builder& node(const std::string& op, const Names& inputs, const std::string& output) {
    last_ = model_.mutable_graph()->add_node();
    last_->set_op_type(op);
    for (const std::string& input : inputs) last_->add_input(input);
    last_->add_output(output);
    return *this;
  }

  Builder& list(const std::string& name, const Numbers& values) {
    auto& attribute = *last_->add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INTS);
    for (const int64_t value : values) attribute.add_ints(value);
    return *this;
  }

  Builder& constant(const std::string& name, const Numbers& values) {
    auto& tensor = initializer(name, onnx::TensorProto::INT64, {std::ssize(values)});
    for (const int64_t value : values) tensor.add_int64_data(value);
    return *this;
  }

  onnx::TensorProto& initializer(const std::string& name, int type, const Numbers& shape) {
    auto& tensor = *model_.mutable_graph()->add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    for (const int64_t length : shape) tensor.add_dims(length);
    return tensor;
  }

  std::string bytes() const { return model_.SerializeAsString(); }
  ImportedModel imported(const Names& ops = {}) const { return import_onnx(folder_.write("m.onnx", bytes()), ops); }
  std::string suite() const {
    std::string text = compact(imported().suite);
    std::erase(text, ' ');
    return text;
  }

 private:
  onnx::ModelProto model_;
  onnx::NodeProto* last_ = nullptr;
  test::TempFolder folder_;
};

TEST(Onnx, ReadsPadInEveryOpset) {
  const Numbers pads = {0, 0, 1, -2, 0, 0, 3, 4};
  const auto has_pads = HasSubstr(R"("pads":[0,0,1,-2,0,0,3,4],"convention":"onnx")");
  EXPECT_THAT(Builder(1).node("Pad", {"x"}, "y").list("paddings", pads).suite(), has_pads);
  EXPECT_THAT(Builder(2).node("Pad", {"x"}, "y").list("pads", pads).suite(), has_pads);
  EXPECT_THAT(Builder(11).constant("p", pads).node("Pad", {"x", "p"}, "y").suite(), has_pads);
  Builder with_axes(19);
  with_axes.constant("p", {-2, 1, 4, 3}).constant("a", {-1, 2}).node("Pad", {"x", "p", "", "a"}, "y");
  EXPECT_THAT(with_axes.suite(), has_pads);
}

TEST(Onnx, FoldsTheAmountsThatPyTorchWrites) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10; ++trial) {
    Numbers pads(8);
    for (int index = 0; index < 4; ++index) pads[index] = static_cast<int64_t>(random() % 7) - 3;
    Builder model(13);
    model.constant("p", pads).constant("pairs", {-1, 2}).constant("last", {-1}).constant("end", {-INT64_MAX});
    model.constant("zero", {0}).node("Reshape", {"p", "pairs"}, "a");
    model.node("Slice", {"a", "last", "end", "zero", "last"}, "b").node("Transpose", {"b"}, "c");
    model.node("Reshape", {"c", "last"}, "d").node("Pad", {"x", "d"}, "y");
    EXPECT_THAT(model.suite(), HasSubstr(fmt::format("[0,0,{},{},0,0,{},{}]", pads[2], pads[0], pads[3], pads[1])));
    EXPECT_EQ(model.imported().left_out.at(0).reason, "folded constant");
  }
}

TEST(Onnx, InfersThroughOtherNodesAndMergesEqualCases) {
  Builder model(21);
  model.initializer("w", onnx::TensorProto::FLOAT, {5, 3, 3, 3}).set_data_location(onnx::TensorProto::EXTERNAL);
  model.node("Conv", {"x", "w"}, "a").node("Relu", {"a"}, "b").node("Relu", {"b"}, "c");
  model.constant("s", {0, -1}).node("Reshape", {"c", "s"}, "d").node("Neg", {"d"}, "e");
  EXPECT_THAT(model.suite(), HasSubstr(R"("count":2,"inputs":{"a":{"shape":["batch",5,6,6])"));
  EXPECT_THAT(model.suite(), HasSubstr(R"("d":{"shape":["batch",180])"));
  EXPECT_THAT(import_text(model.imported()), HasSubstr("imported 4 of 5 nodes as 3 cases; 1 left out"));
  EXPECT_EQ(run(to_suite(model.imported())).size(), 3U);
  EXPECT_EQ(model.imported({"relu"}).imported(), 2);
}

TEST(Onnx, SoftmaxFollowsItsOpset) {
  EXPECT_THAT(Builder(11).node("Softmax", {"x"}, "y").suite(), HasSubstr(R"("axes":[1,2,3])"));
  EXPECT_THAT(Builder(13).node("Softmax", {"x"}, "y").suite(), HasSubstr(R"("axes":[3])"));
}

TEST(Onnx, MakesANumberOnlyOfAConstantThatKeepsTheShape) {
  for (const std::size_t rank : {0, 4, 5}) {
    Builder model(13);
    model.initializer("c", onnx::TensorProto::FLOAT, Numbers(rank, 1)).add_float_data(0.5F);
    EXPECT_THAT(model.node("Mul", {"x", "c"}, "y").suite(), HasSubstr(rank < 5 ? R"(["x",0.5])" : R"(["x","c"])"));
  }
}

TEST(Onnx, SaysWhyANodeIsLeftOut) {
  const auto reason = [](const Builder& model) { return model.imported().left_out.at(0).reason; };
  EXPECT_EQ(reason(Builder(13, onnx::TensorProto::INT64).node("Neg", {"x"}, "y")), "unsupported dtype int64");
  EXPECT_THAT(reason(Builder(13).node("Pad", {"x", "p"}, "y")), HasSubstr("non-constant pads"));
  EXPECT_THAT(reason(Builder(13).node("Neg", {"z"}, "y")), HasSubstr("unknown shape"));
  EXPECT_THAT(reason(Builder(13).node("Neg", {"x"}, "y").list("new", {1})), HasSubstr("unknown attribute"));
  EXPECT_THAT(reason(Builder(99).node("Neg", {"x"}, "y")), HasSubstr("after opset"));
}

TEST(Onnx, RefusesEveryTruncation) {
  const test::TempFolder folder;
  const std::string bytes = Builder(13).node("Neg", {"x"}, "y").bytes();
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THAT(test::message_of([&] { import_onnx(folder.write("cut.onnx", bytes.substr(0, length))); }),
                HasSubstr(length == 0 ? "cut.onnx: the file is empty" : "cut short"));
  }
}

}  // namespace
}  // namespace tilelab::internal
