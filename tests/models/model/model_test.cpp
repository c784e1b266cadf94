// Timing whole ONNX models: their shapes, their regions, and what is left out.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <tilelab/elementwise.hpp>
#include <tilelab/products.hpp>
#include <tilelab/rearrange.hpp>

#include "importers/onnx/builder.hpp"
#include "model/regions.hpp"

namespace tilelab::internal {
namespace {

using test::Builder;
using test::Names;
using test::Numbers;
using testing::HasSubstr;

const ModelNode& node_named(const std::vector<ModelNode>& nodes, const std::string& name) {
  return nodes.at(std::ranges::find(nodes, name, &ModelNode::name) - nodes.begin());
}

TEST(OnnxModel, RegionsEndAtAProductAndAResidualDoesNotJoinItsSides) {
  Builder model(17);
  model.weights("w", {8, 8}).node("Neg", {"x"}, "a").node("Exp", {"a"}, "b").node("MatMul", {"b", "w"}, "c");
  const ModelReport report = time_model(model.node("Add", {"c", "b"}, "d").node("Relu", {"d"}, "e").loaded());
  Names ops;
  for (const RegionReport& region : report.regions) ops.push_back(region.ops);
  EXPECT_THAT(ops, testing::UnorderedElementsAre("Neg, Exp", "MatMul", "Add, Relu"));
  EXPECT_TRUE(report.complete());
  EXPECT_DOUBLE_EQ(report.total_us(Unit::cube) + report.total_us(Unit::vector), report.total_us());
}

TEST(OnnxModel, AProductTakesItsTransposeAndItsReluAlong) {
  Builder model(17);
  model.node("Neg", {"x"}, "a").node("Transpose", {"a"}, "b").list("perm", {0, 1, 3, 2});
  const ModelReport report = time_model(model.node("MatMul", {"x", "b"}, "c").node("Relu", {"c"}, "d").loaded());
  EXPECT_EQ(report.regions.at(0).ops, "Transpose, MatMul, Relu");
  EXPECT_EQ(report.regions[0].run.report.kernels.size(), 1);
}

/// Products of 1 MiB by 1 MiB, each of the result before.
ModelGraph chain_of_products(int length) {
  Builder model(17);
  model.input("p0", {512, 512});
  for (int link = 1; link <= length; ++link) {
    const std::string number = std::to_string(link);
    model.input("w" + number, {512, 512}).node("MatMul", {"p" + std::to_string(link - 1), "w" + number}, "p" + number);
  }
  return model.loaded();
}

TEST(OnnxModel, MemoryHoldsTheWeightsAndWhatIsStillToBeRead) {
  constexpr int64_t mebibyte = 1 << 20;
  const ModelReport report = time_model(chain_of_products(5));
  EXPECT_EQ(report.resident_bytes, 6 * mebibyte);
  EXPECT_EQ(report.peak_memory().bytes, 8 * mebibyte);
  EXPECT_EQ(report.nodes.at(report.peak_memory().node).name, "p2");
  EXPECT_TRUE(report.fits());
  const Machine small = Machine().with("memory_bytes", 7 * mebibyte);
  EXPECT_THAT(to_text(time_model(chain_of_products(5), {.machine = small})), HasSubstr("DOESN'T FIT"));
}

TEST(OnnxModel, ARegionFindsTheResultBeforeItInTheL2) {
  const ModelReport report = time_model(chain_of_products(3));
  ASSERT_EQ(report.regions.size(), 2);
  EXPECT_EQ(report.regions[0].run.count, 2);
  EXPECT_LT(report.regions[0].run.report.cycles, report.regions[1].run.report.cycles);
}

TEST(OnnxModel, SeveralSizesGiveOneTable) {
  Builder model(17);
  model.node("Neg", {"x"}, "y");
  const auto sizes =
      time_sizes({model.loaded({.symbols = {{"batch", 1}}}), model.loaded({.symbols = {{"batch", 4096}}})});
  EXPECT_EQ(4096 * sizes.at(0).peak_memory().bytes, sizes.at(1).peak_memory().bytes);
  EXPECT_THAT(to_text(sizes), testing::ContainsRegex("batch=1 .*batch=4096 "));
  EXPECT_EQ(nlohmann::json::parse(to_json(sizes)).at("runs").at(1).at("symbols").at("batch"), 4096);
}

TEST(OnnxModel, ASavingIsWhatTheChangeThenSaves) {
  Builder model(17);
  model.input("big", {2048, 2048}).node("MatMul", {"big", "big"}, "y");
  const ModelReport report = time_model(model.loaded());
  EXPECT_THAT(report.savings.at(0).name, HasSubstr("bf16"));
  EXPECT_NEAR(report.savings[0].time_us,
              report.total_us() - time_model(model.loaded({.floats = DType::bf16})).total_us(), 1e-6);
}

/// Three equal layers, then a different one.
ModelGraph repeated_layers() {
  Builder model(17);
  std::string last = "x";
  for (const std::string layer : {"1", "2", "3", "4"}) {
    model.node("Hardmax", {last}, "p" + layer).node(layer == "4" ? "Abs" : "Tanh", {"p" + layer}, "a" + layer);
    last = "b" + layer;
    model.node("Mul", {"a" + layer, "p" + layer}, last);
  }
  return model.loaded();
}

TEST(OnnxModel, MergesRepeatsAndRanksByTotalTime) {
  const ModelReport report = time_model(repeated_layers());
  ASSERT_EQ(report.regions.size(), 2U);
  const CaseReport& repeated = report.regions[0].run;
  EXPECT_EQ(repeated.count, 3);
  EXPECT_THAT(report.regions[0].nodes, testing::ElementsAre(1, 2, 4, 5, 7, 8));
  EXPECT_EQ(nlohmann::json::parse(to_json(report)).at("nodes").at(7).at("region").get<std::string>(), repeated.name);
  EXPECT_DOUBLE_EQ(report.total_us(), 3 * repeated.report.time_us + report.regions[1].run.report.time_us);
}

TEST(OnnxModel, ARegionsNameSaysEachScopeOnceAndIsCutBeforeAWord) {
  const auto named = [](const std::string& name) { return time_model(Builder(17).node("Relu", {"x"}, name).loaded()); };
  const ModelReport nested = named("/features/features.5/features.5.0/mlp/mlp.1/Relu");
  EXPECT_EQ(nested.regions.at(0).run.name, "features_5_0_mlp_1_Relu");
  EXPECT_EQ(nested.regions.at(0).run.report.kernels.at(0).ops, Names{"features_5_0_mlp_1_Relu"});
  EXPECT_EQ(named("/conv/conv2/Relu").regions.at(0).run.name, "conv_conv2_Relu");
  EXPECT_THAT(to_text(named("/language_model/decoder/layers.10/post_attention_layernorm/activation/Relu")),
              HasSubstr("1  ...layernorm_activation_Relu  Relu"));
}

TEST(OnnxModel, TheSavedSuiteTakesTheSameTime) {
  const test::TempFolder folder;
  for (const bool tune : {false, true}) {
    const ModelOptions options{.tune = tune, .save = folder.path() / "regions.json"};
    const double time_us = time_model(repeated_layers(), {.cache = Cache::warm}, options).total_us();
    EXPECT_GT(time_us, 0);
    EXPECT_DOUBLE_EQ(total_us(run(Suite::load(options.save))), time_us);
  }
}

TEST(OnnxModel, EveryViewOfTheTotalSaysWhatIsLeftOut) {
  const test::TempFolder folder;
  const ModelOptions files{.csv = folder.path() / "m.csv", .html = folder.path() / "m.html"};
  const ModelReport partial = time_model(repeated_layers(), {}, files);
  EXPECT_THAT(to_text(partial), HasSubstr("distinct; incomplete, without 4 nodes (4 Hardmax)\n"));
  EXPECT_THAT(to_json(partial), HasSubstr(R"("complete": false)"));
  EXPECT_THAT(folder.read("m.csv"), HasSubstr(",false,4 nodes (4 Hardmax)\r\n"));
  EXPECT_THAT(folder.read("m.html"),
              testing::AllOf(HasSubstr("\"4 nodes (4 Hardmax)\""), HasSubstr("Left out, 4 Hardmax: unsupported"),
                             HasSubstr("Note: the dimension")));

  const ModelReport whole = time_model(Builder(17).node("Neg", {"x"}, "y").loaded(), {}, files);
  EXPECT_THAT(to_text(whole), testing::Not(HasSubstr("incomplete")));
  EXPECT_THAT(to_json(whole), HasSubstr(R"("complete": true)"));
  EXPECT_THAT(folder.read("m.csv"), testing::EndsWith(",true,\r\n"));
}

TEST(OnnxModel, ARegionThatCannotBeLoweredFailsAndTheRestIsTimed) {
  const test::TempFolder folder;
  Builder model(17);
  model.input("big", {1024, 1024})
      .node("Neg", {"x"}, "fits")
      .node("Abs", {"big"}, "a")
      .input("other", {1024, 1024})
      .node("Abs", {"other"}, "b");
  const ModelOptions files{
      .save = folder.path() / "m.json", .csv = folder.path() / "m.csv", .html = folder.path() / "m.html"};
  const ModelReport report = time_model(model.loaded(), {.schedule = {.tile = {1024, 1024}}}, files);
  EXPECT_FALSE(report.complete());
  EXPECT_EQ(report.regions.at(0).run.name, "fits");
  ASSERT_EQ(report.failed_regions.size(), 1U);
  EXPECT_EQ(report.failed_regions[0].run.count, 2);
  EXPECT_EQ(report.nodes.at(1).status, NodeStatus::left_out);
  EXPECT_THAT(to_text(report), HasSubstr("2 regions can't be lowered, so the total is too low"));
  EXPECT_EQ(nlohmann::json::parse(to_json(report)).at("failed_regions").at(0).at("status").get<std::string>(), "error");
  EXPECT_THAT(folder.read("m.csv"), HasSubstr("\na,Abs,,2,,,"));
  EXPECT_THAT(folder.read("m.html"), testing::ContainsRegex(R"("name": ?"a", ?"status": ?"error")"));
  EXPECT_EQ(run(Suite::load(files.save)).at(0).status, Status::error);
}

TEST(OnnxModel, ConvTransposeWithSamePaddingMultipliesByItsStrides) {
  const auto shape = [](const char* padding) {
    Builder model(17);
    model.weights("w", {3, 2, 3, 3}).node("ConvTranspose", {"x", "w"}, "y").integer("group", 3);
    model.list("strides", {2, 3}).list("output_padding", {1, 2});
    model.attribute("auto_pad", onnx::AttributeProto::STRING).set_s(padding);
    return model.loaded().nodes.at(0).shape;
  };
  EXPECT_EQ(shape("SAME_UPPER"), Numbers({1, 6, 16, 24}));
  EXPECT_EQ(shape("SAME_LOWER"), Numbers({1, 6, 16, 24}));
  EXPECT_EQ(shape("VALID"), Numbers({1, 6, 7 * 2 + 3 + 1, 7 * 3 + 3 + 2}));
}

TEST(OnnxModel, MakesOnlyTheOptionalOutputsThatAreRead) {
  Builder model(17);
  model.weights("w", {8}).node("Dropout", {"x"}, "a").also_gives("mask");
  model.node("LayerNormalization", {"a", "w"}, "b").also_gives("mean").also_gives("scale").node("Neg", {"scale"}, "c");
  const ModelReport report = time_model(model.loaded());
  EXPECT_TRUE(report.complete());
  EXPECT_EQ(report.nodes.at(0).status, NodeStatus::free);
  EXPECT_EQ(report.nodes.at(1).outputs, Names({"b", "scale"}));
  EXPECT_EQ(report.nodes.at(2).shape, Numbers({1, 3, 8, 1}));
  EXPECT_THAT(model.node("Not", {"mask"}, "d").loaded().nodes.at(0).reason, HasSubstr("outputs"));
}

TEST(OnnxModel, TakesOldAttributesThatAreWrittenOut) {
  Builder model(6);
  const Names operands = {"x", "c", "c", "c", "c"};
  model.weights("c", {3}).node("BatchNormalization", operands, "a").integer("spatial", 1).integer("is_test", 0);
  model.node("BatchNormalization", operands, "b").also_gives("mean").integer("is_test", 1);
  model.scalar("two", 2).node("Pow", {"a", "two"}, "d").integer("broadcast", 0);
  model.node("Less", {"a", "b"}, "e").node("And", {"e", "e"}, "f").integer("broadcast", 0);
  model.node("Or", {"e", "f"}, "g").integer("broadcast", 0).node("PRelu", {"x", "c"}, "h");
  for (const ModelNode& node : model.loaded().nodes) EXPECT_EQ(node.status, NodeStatus::timed) << node.reason;
  EXPECT_THAT(model.node("BatchNormalization", operands, "i").also_gives("running").loaded().nodes.back().reason,
              HasSubstr("training"));
}

TEST(OnnxModel, OnlyAPadByNothingIsFree) {
  const auto padded = [](const Numbers& pads) {
    return time_model(Builder(13).constant("p", pads).node("Pad", {"x", "p"}, "y").loaded());
  };
  const ModelReport no_op = padded(Numbers(8));
  EXPECT_EQ(no_op.nodes.at(0).status, NodeStatus::free);
  EXPECT_THAT(to_text(no_op), HasSubstr("pads by nothing"));
  EXPECT_TRUE(no_op.regions.empty());
  const ModelReport shift = padded({0, 0, 0, 1, 0, 0, 0, -1});
  EXPECT_EQ(shift.nodes.at(0).status, NodeStatus::timed);
  EXPECT_DOUBLE_EQ(shift.regions.at(0).layout_us, shift.total_us());
}

TEST(OnnxModel, TracesAnUnknownShapeToItsRoot) {
  Builder model(17);
  model.call("Mystery", {"x"}, "root").node("Relu", {"root"}, "a").node("Neg", {"a"}, "b").node("Abs", {"x"}, "c");
  const ModelReport report = time_model(model.loaded());
  EXPECT_THAT(report.nodes.at(0).reason, HasSubstr("other domain"));
  EXPECT_THAT(report.nodes.at(1).cause, testing::AllOf(HasSubstr("Mystery"), HasSubstr("root")));
  EXPECT_EQ(report.nodes.at(2).cause, report.nodes.at(1).cause);
  EXPECT_EQ(report.nodes.at(3).status, NodeStatus::timed);
}

TEST(OnnxModel, ANarrowerDtypeClampsConstants) {
  Builder model(17);
  model.scalar("mask", std::numeric_limits<float>::lowest()).node("Add", {"x", "mask"}, "y");
  for (const auto& [dtype, limit] : {std::pair(DType::fp16, -65504.0), std::pair(DType::bf16, -0x1.FEp127)}) {
    const ModelNode node = model.loaded({.floats = dtype}).nodes.at(0);
    EXPECT_EQ(node.dtype, to_string(dtype));
    EXPECT_EQ(nlohmann::json::parse(to_json(node.function.value())).at("ops").at(0).at("in").at(1).get<double>(),
              limit);
  }
  EXPECT_THAT(test::message_of([&] { model.loaded({.floats = DType::int8}); }), HasSubstr("no float"));
}

TEST(OnnxModel, ACastThatTheDeployedDtypeMakesIdleIsNotCalledRemovable) {
  Builder model(17);
  model.node("Cast", {"x"}, "half").integer("to", onnx::TensorProto::FLOAT16);
  model.node("Cast", {"half"}, "same").integer("to", onnx::TensorProto::FLOAT16);
  const ModelReport report = time_model(model.loaded({.floats = DType::bf16}));
  EXPECT_EQ(node_named(report.nodes, "half").status, NodeStatus::free);
  EXPECT_EQ(node_named(report.nodes, "half").reason, "");
  EXPECT_EQ(node_named(report.nodes, "same").reason, "casts to the same dtype");
}

TEST(OnnxModel, FollowsAnOpThatItsOpsetDoesNotHaveYet) {
  Builder model(14);
  model.weights("w", {8}).node("LayerNormalization", {"x", "w"}, "a").node("Relu", {"a"}, "b");
  const ModelNode last = model.loaded().nodes.at(1);
  EXPECT_EQ(last.status, NodeStatus::timed) << last.reason;
  EXPECT_EQ(last.dtype, "fp32");
}

TEST(OnnxModel, InlinesLocalFunctions) {
  Builder model(17);
  model.call("Outer", {"x"}, "a").list("order", {0, 2, 3, 1}).call("Inner", {"a"}, "b");
  model.function("Outer").call("Inner", {"in"}, "t").node("Transpose", {"t"}, "out");
  model.attribute("perm", onnx::AttributeProto::INTS).set_ref_attr_name("order");
  model.function("Inner").node("Neg", {"in"}, "t").node("Exp", {"t"}, "out");
  const ModelReport report = time_model(model.loaded({.symbols = {{"batch", 2}}}));
  ASSERT_EQ(report.nodes.size(), 5U);
  EXPECT_EQ(report.regions.at(0).ops, "Neg, Exp, Transpose");
  EXPECT_EQ(report.nodes.back().outputs, Names{"b"});
  EXPECT_EQ(report.nodes.back().shape, Numbers({2, 8, 8, 3}));
}

TEST(OnnxModel, RefusesARecursiveFunction) {
  Builder model(17);
  model.call("Ping", {"x"}, "y").function("Ping").call("Pong", {"in"}, "out");
  model.function("Pong").call("Ping", {"in"}, "out");
  EXPECT_THAT(test::message_of([&] { model.loaded(); }), HasSubstr("calls itself"));
}

TEST(OnnxModel, InfersResizeAlongSomeAxes) {
  Builder model(19);
  model.constant("sizes", {4, 6}).node("Resize", {"x", "", "", "sizes"}, "a").list("axes", {3, 2});
  model.node("Resize", {"a", "", "", "sizes"}, "b").list("axes", {2, 3});
  model.attribute("keep_aspect_ratio_policy", onnx::AttributeProto::STRING).set_s("not_smaller");
  const ModelGraph graph = model.loaded();
  EXPECT_EQ(graph.nodes.at(0).shape, Numbers({1, 3, 6, 4}));
  EXPECT_EQ(graph.nodes.at(1).shape, Numbers({1, 3, 9, 6}));
}

TEST(OnnxModel, CeilModeAddsNoWindowThatStartsPastTheEnd) {
  for (const int64_t rounds_up : {0, 1}) {
    Builder model(22);
    model.node("MaxPool", {"x"}, "y").list("kernel_shape", {3, 1}).list("strides", {2, 4});
    EXPECT_EQ(model.integer("ceil_mode", rounds_up).loaded().nodes.at(0).shape, Numbers({1, 3, 3 + rounds_up, 2}));
  }
}

TEST(OnnxModel, AnUnevenSplitHasAShortLastPart) {
  Builder model(18);
  model.node("Split", {"x"}, "a").also_gives("b").also_gives("c").integer("axis", -1).integer("num_outputs", 3);
  const ModelReport report = time_model(model.node("Neg", {"b"}, "d").node("Neg", {"c"}, "e").loaded());
  EXPECT_EQ(report.nodes.at(0).status, NodeStatus::timed);
  EXPECT_EQ(report.nodes.at(1).shape, Numbers({1, 3, 8, 3}));
  EXPECT_EQ(report.nodes.at(2).shape, Numbers({1, 3, 8, 2}));
}

TEST(TimeModel, TakesAGraphOfFunctions) {
  Function twice("twice");
  twice.output("y", twice.input("any", {64, 64}, DType::fp32) * 2);
  const auto node = [&](const char* from, const char* to) {
    return ModelNode{
        .name = to, .op = "Twice", .inputs = {from}, .outputs = {to}, .status = NodeStatus::timed, .function = twice};
  };
  ModelGraph model{.nodes = {node("x", "a"), node("a", "b"), node("b", "c")}};
  model.nodes.back().function.reset();
  const ModelReport report = time_model(model);
  EXPECT_EQ(report.regions.at(0).run.report.kernels.at(0).ops, Names({"a", "b"}));
  EXPECT_EQ(report.regions.at(0).run.report.bytes_read, 64 * 64 * 4);
  EXPECT_THAT(report.nodes.back().reason, HasSubstr("needs a function"));
}

/// Each node's output is named by its index.
ModelGraph random_model(std::mt19937& random) {
  constexpr std::array statuses = {NodeStatus::timed, NodeStatus::timed, NodeStatus::free, NodeStatus::left_out};
  std::array functions = {Function("product"), Function("relu"), Function("permute")};
  const auto input_of = [&](int kind) { return functions.at(kind).input("x", {8, 8}, DType::fp32); };
  const Value square = input_of(0);
  functions[0].output("y", matmul(square, square));
  functions[1].output("y", relu(input_of(1)));
  functions[2].output("y", permute(input_of(2), {1, 0}));
  ModelGraph model;
  for (std::size_t index = 0, size = 2 + random() % 24; index < size; ++index) {
    ModelNode node{.outputs = {std::to_string(index)}, .status = statuses.at(random() % statuses.size())};
    node.function = functions.at(random() % functions.size());
    for (std::size_t inputs = index == 0 ? 0 : random() % 4; inputs > 0; --inputs)
      node.inputs.push_back(std::to_string(random() % index));
    model.nodes.push_back(std::move(node));
  }
  return model;
}

void expect_closed(const ModelGraph& model, const Region& region) {
  const auto is_inside = [&](std::size_t node) { return std::ranges::count(region.nodes, node) > 0; };
  std::set<std::size_t> downstream;  // outside the region
  for (std::size_t node = 0; node < model.nodes.size(); ++node) {
    for (const std::string& input : model.nodes[node].inputs) {
      const std::size_t maker = std::stoul(input);
      if (is_inside(node)) {
        EXPECT_FALSE(downstream.contains(maker)) << "a path comes back at node " << node;
      } else if (is_inside(maker) || downstream.contains(maker)) {
        downstream.insert(node);
        EXPECT_EQ(region.outputs.contains(input), is_inside(maker));
      }
    }
  }
}

TEST(OnnxModel, NoPathLeavesARegionAndEntersItAgain) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    SCOPED_TRACE(trial);
    const ModelGraph model = random_model(random);
    std::vector<int> uses(model.nodes.size());
    for (const Region& region : cut_regions(model)) {
      expect_closed(model, region);
      for (const std::size_t node : region.nodes) ++uses[node];
    }
    for (std::size_t node = 0; node < uses.size(); ++node) {
      EXPECT_GE(uses[node], model.nodes[node].status == NodeStatus::timed ? 1 : 0);
      EXPECT_LE(uses[node], model.nodes[node].status == NodeStatus::left_out ? 0 : 1);
    }
  }
}

}  // namespace
}  // namespace tilelab::internal
