// Importing small ONNX models that the tests build.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <tilelab/run.hpp>
#include <tilelab/sweep.hpp>

#include "importers/onnx/builder.hpp"
#include "support/json.hpp"

namespace tilelab::internal {
namespace {

using test::Builder;
using test::Numbers;
using testing::HasSubstr;

std::string suite_text(const Builder& model) {
  std::string text = compact(parse_json(import_onnx(model.saved()).suite));
  std::erase(text, ' ');
  return text;
}

TEST(Onnx, ReadsPadInEveryOpset) {
  const Numbers pads = {0, 0, 1, -2, 0, 0, 3, 4};
  const auto has_pads = HasSubstr(R"("pads":[0,0,1,-2,0,0,3,4],"convention":"onnx")");
  EXPECT_THAT(suite_text(Builder(1).node("Pad", {"x"}, "y").list("paddings", pads)), has_pads);
  EXPECT_THAT(suite_text(Builder(2).node("Pad", {"x"}, "y").list("pads", pads)), has_pads);
  EXPECT_THAT(suite_text(Builder(11).constant("p", pads).node("Pad", {"x", "p"}, "y")), has_pads);
  Builder with_axes(19);
  with_axes.constant("p", {-2, 1, 4, 3}).constant("a", {-1, 2}).node("Pad", {"x", "p", "", "a"}, "y");
  EXPECT_THAT(suite_text(with_axes), has_pads);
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
    EXPECT_THAT(suite_text(model), HasSubstr(fmt::format("[0,0,{},{},0,0,{},{}]", pads[2], pads[0], pads[3], pads[1])));
    EXPECT_EQ(import_onnx(model.saved()).left_out.at(0).reason, "folded constant");
  }
}

TEST(Onnx, InfersThroughOtherNodesAndMergesEqualCases) {
  Builder model(21);
  model.weights("w", {5, 3, 3, 3});
  model.node("Conv", {"x", "w"}, "a").node("Relu", {"a"}, "b").node("Relu", {"b"}, "c");
  model.constant("s", {0, -1}).node("Reshape", {"c", "s"}, "d").node("Neg", {"d"}, "e");
  EXPECT_THAT(suite_text(model), HasSubstr(R"("count":2,"inputs":{"a":{"shape":["batch",5,6,6])"));
  EXPECT_THAT(suite_text(model), HasSubstr(R"("d":{"shape":["batch",180])"));
  EXPECT_THAT(to_text(import_onnx(model.saved())), HasSubstr("imported 5 of 5 nodes as 4 cases; 0 left out"));
  EXPECT_EQ(run(to_suite(import_onnx(model.saved()))).size(), 4U);
  EXPECT_EQ(import_onnx(model.saved(), {.ops = {"relu"}}).imported, 2);
}

TEST(Onnx, ASweepsCommandSetsTheModelsSymbols) {
  Builder model(21);
  model.node("Relu", {"x"}, "y");
  const Overrides overrides{.schedule = {.tile = {8, 8}, .cores = 2}, .symbols = {{"batch", 7}}};
  const SweepReport report = sweep(to_suite(import_onnx(model.saved(), {.symbols = overrides.symbols})), overrides);
  EXPECT_THAT(to_text(report), testing::ContainsRegex("Best: tilelab run .* --set batch=7 --tile 8x8 --cores 2"));
}

TEST(Onnx, SoftmaxFollowsItsOpset) {
  EXPECT_THAT(suite_text(Builder(11).node("Softmax", {"x"}, "y")), HasSubstr(R"("shape":["batch",-1])"));
  EXPECT_THAT(suite_text(Builder(13).node("Softmax", {"x"}, "y")),
              HasSubstr(R"("ops":[{"op":"softmax","in":"x","out":"y","axis":3}])"));
}

TEST(Onnx, MakesANumberOnlyOfAConstantThatKeepsTheShape) {
  for (const std::size_t rank : {0, 4, 5}) {
    Builder model(13);
    model.initializer("c", onnx::TensorProto::FLOAT, Numbers(rank, 1)).add_float_data(0.5F);
    EXPECT_THAT(suite_text(model.node("Mul", {"x", "c"}, "y")), HasSubstr(rank < 5 ? R"(["x",0.5])" : R"(["x","c"])"));
  }
}

TEST(Onnx, ASliceThatMayStartBeforeAnOpenAxisNeedsItsLength) {
  Builder model(13);
  model.constant("from", {-3}).constant("to", {-100}).constant("axis", {0}).constant("step", {-1});
  model.node("Slice", {"x", "from", "to", "axis", "step"}, "y");
  EXPECT_THAT(import_onnx(model.saved()).left_out.at(0).reason, HasSubstr("open dimension \"batch\""));
  EXPECT_EQ(import_onnx(model.saved(), {.symbols = {{"batch", 2}}}).imported, 1);
}

TEST(Onnx, SaysWhyANodeIsLeftOut) {
  const auto reason = [](const Builder& model) { return import_onnx(model.saved()).left_out.at(0).reason; };
  EXPECT_EQ(reason(Builder(13, onnx::TensorProto::DOUBLE).node("Neg", {"x"}, "y")), "unsupported dtype double");
  EXPECT_THAT(reason(Builder(13).node("Pad", {"x", "p"}, "y")), HasSubstr("non-constant pads"));
  EXPECT_THAT(reason(Builder(13).node("Neg", {"z"}, "y")), HasSubstr("unknown shape"));
  EXPECT_THAT(reason(Builder(13).node("Neg", {"x"}, "y").list("new", {1})), HasSubstr("unknown attribute"));
  EXPECT_THAT(reason(Builder(29).node("Neg", {"x"}, "y")), HasSubstr("after opset 28"));
  EXPECT_EQ(import_onnx(Builder(28).node("Neg", {"x"}, "y").saved()).imported, 1);
}

TEST(Onnx, LeavesOutNodesThatWouldCrashTheLibrarysInference) {
  constexpr int indices = onnx::TensorProto::INT64;
  const auto imported = [](Builder& model) { return import_onnx(model.node("Neg", {"a"}, "y").saved()).imported; };
  Builder norm(17);
  norm.weights("w", {8}).node("LayerNormalization", {"x", "w"}, "a").also_gives("mean").integer("axis", -(1 << 26));
  EXPECT_EQ(imported(norm), 0);
  Builder gather(13);
  gather.input("i", {2, 1}, indices).node("GatherND", {"x", "i"}, "a").integer("batch_dims", -(1 << 26));
  EXPECT_EQ(imported(gather), 0);
  Builder unpool(13);
  unpool.input("i", {}, indices).node("MaxUnpool", {"x", "i"}, "a").list("kernel_shape", {2, 2});
  EXPECT_EQ(imported(unpool), 0);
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
