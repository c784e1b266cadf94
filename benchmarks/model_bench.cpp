// How long it takes to read and time a model of 5,000 nodes.
#include <benchmark/benchmark.h>

#include "importers/onnx/builder.hpp"

namespace {

using tilelab::test::Builder;

constexpr int64_t tokens = 128;
constexpr int64_t head_width = 64;

/// A transformer's layer of 25 nodes, which ends by projecting to the next layer's width. Returns its result's name.
std::string add_layer(Builder& model, const std::string& x, int layer, int64_t width, int64_t next_width) {
  const auto own = [&](const std::string& name) { return "layer" + std::to_string(layer) + "/" + name; };
  const auto project = [&](const std::string& from, const std::string& to, int64_t rows, int64_t columns) {
    model.weights(own(to + ".w"), {rows, columns}).weights(own(to + ".b"), {columns});
    model.node("MatMul", {own(from), own(to + ".w")}, own(to + ".product"));
    model.node("Add", {own(to + ".product"), own(to + ".b")}, own(to));
  };
  model.weights(own("gain"), {width}).constant(own("by_head"), {1, tokens, -1, head_width});
  model.node("LayerNormalization", {x, own("gain")}, own("normed"));
  project("normed", "qkv", width, 3 * width);
  model.node("Reshape", {own("qkv"), own("by_head")}, own("heads"));
  model.node("Transpose", {own("heads")}, own("stacked")).list("perm", {0, 2, 1, 3});
  model.node("Split", {own("stacked")}, own("q")).also_gives(own("k")).also_gives(own("v"));
  model.integer("axis", 1).integer("num_outputs", 3);
  model.node("Transpose", {own("k")}, own("keys")).list("perm", {0, 1, 3, 2});
  model.node("MatMul", {own("q"), own("keys")}, own("scores")).node("Mul", {own("scores"), "scale"}, own("scaled"));
  model.node("Add", {own("scaled"), "mask"}, own("masked")).node("Softmax", {own("masked")}, own("attention"));
  model.node("MatMul", {own("attention"), own("v")}, own("mixed"));
  model.node("Transpose", {own("mixed")}, own("by_token")).list("perm", {0, 2, 1, 3});
  model.node("Shape", {x}, own("shape")).node("Reshape", {own("by_token"), own("shape")}, own("joined"));
  project("joined", "attended", width, width);
  model.node("Add", {own("attended"), x}, own("residual"));
  model.node("LayerNormalization", {own("residual"), own("gain")}, own("renormed"));
  project("renormed", "hidden", width, 4 * width);
  model.node("Gelu", {own("hidden")}, own("active"));
  project("active", "out", 4 * width, next_width);
  model.node("Identity", {own("out")}, own("y"));
  return own("y");
}

void model_of_5000_nodes(benchmark::State& state) {
  Builder model(20);
  const auto width_of = [](int layer) { return head_width * (4 + layer % 8); };
  std::string x = "embedded";
  model.input(x, {-1, tokens, width_of(0)}).input("mask", {-1, 1, 1, tokens}).scalar("scale", 0.125F);
  for (int layer = 0; layer < 200; ++layer) x = add_layer(model, x, layer, width_of(layer), width_of(layer + 1));
  const std::filesystem::path path = model.saved();

  tilelab::ModelReport report;
  while (state.KeepRunning()) report = tilelab::time_model(tilelab::load_onnx(path));
  for (const tilelab::ModelNode& node : report.nodes) {
    if (node.status == tilelab::NodeStatus::left_out) state.SkipWithError(node.reason.c_str());
  }
  state.counters["nodes"] = static_cast<double>(report.nodes.size());
  state.counters["regions"] = static_cast<double>(report.regions.size());
}
BENCHMARK(model_of_5000_nodes)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
