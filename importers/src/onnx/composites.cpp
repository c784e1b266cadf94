// Activations, norms and layout changes, each as a few of tilelab's ops. They fuse as any do.
#include "onnx/composites.hpp"

#include "onnx/case_writer.hpp"
#include "onnx/shapes.hpp"

namespace tilelab::internal::model {
namespace {

using Operands = Json::array_t;

/// Formulas of several steps work in fp32, and round once.
Json widened(CaseWriter& writer, std::size_t input) {
  if (writer.dtype(writer.node.input(input).type) == "fp32") return writer.input(input);
  return writer.add("cast", writer.input(input), {{"dtype", "fp32"}}, ".wide" + std::to_string(input));
}

void add_last(CaseWriter& writer, const std::string& op, Json in) {
  const std::string dtype = writer.dtype(writer.node.input(0).type);
  if (dtype != "fp32" && dtype != "fp16" && dtype != "bf16") decline("unsupported dtype " + dtype);
  const Json result = writer.add(op, std::move(in), {}, dtype == "fp32" ? "" : ".wide");
  if (dtype != "fp32") writer.add("cast", result, {{"dtype", dtype}});
}

/// A list with an entry for each channel of the first input, shaped to broadcast over it. Other ranks broadcast as they
/// are.
Json along_channels(CaseWriter& writer, std::size_t input) {
  if (writer.node.shape(input).size() != 1) return writer.input(input);
  Integers channels(std::max<std::size_t>(2, writer.node.shape(0).size()) - 1, 1);
  channels[0] = -1;
  return writer.add("reshape", writer.input(input), {{"shape", channels}}, "." + std::to_string(input));
}

Json leak_slope(CaseWriter& writer) {
  if (writer.node.op_type == "LeakyRelu") return writer.node.real("alpha", 0.01);
  // Broadcasting came with opset 7. Before it, PRelu has a slope for each channel.
  return writer.node.opset < 7 ? along_channels(writer, 1) : writer.operand(1, 0);
}

void write_leaky_relu(CaseWriter& writer) {
  const Json x = writer.input(0);
  const Json slope = leak_slope(writer);
  const Json is_negative = writer.add("less", Operands{x, 0}, {}, ".negative");
  writer.add("where", Operands{is_negative, writer.add("mul", Operands{x, slope}, {}, ".leak"), x});
}

void write_hard_sigmoid(CaseWriter& writer) {
  const bool is_swish = writer.node.op_type == "HardSwish";
  const Json x = writer.input(0);
  Json gate = writer.add("mul", Operands{x, writer.node.real("alpha", is_swish ? 1.0 / 6 : 0.2)}, {}, ".scaled");
  gate = writer.add("add", Operands{gate, writer.node.real("beta", 0.5)}, {}, ".shifted");
  gate = writer.add("minimum", Operands{writer.add("relu", gate, {}, ".low"), 1}, {}, is_swish ? ".gate" : "");
  if (is_swish) writer.add("mul", Operands{x, gate});
}

void write_elu(CaseWriter& writer) {
  const Json x = widened(writer, 0);
  Json tail = writer.add("expm1", writer.add("minimum", Operands{x, 0}, {}, ".low"), {}, ".expm1");
  tail = writer.add("mul", Operands{tail, writer.node.real("alpha", 1)}, {}, ".tail");
  add_last(writer, "add", Operands{writer.add("relu", x, {}, ".high"), tail});
}

void write_mish(CaseWriter& writer) {
  const Json x = widened(writer, 0);
  add_last(writer, "mul", Operands{x, writer.add("tanh", writer.add("softplus", x, {}, ".softplus"), {}, ".gate")});
}

void write_log_softmax(CaseWriter& writer) {
  const Node& node = writer.node;
  // Before opset 13, it runs over every axis from `axis` on.
  const Json axes = node.opset < 13 ? axes_from(node.axis(1), node.shape(0).size()) : Json::array({node.axis(-1)});
  const Json::object_t rows = {{"axes", axes}, {"keepdims", true}};
  const Json x = widened(writer, 0);
  const Json shifted = writer.add("sub", Operands{x, writer.add("reduce_max", x, rows, ".max")}, {}, ".shifted");
  const Json sum = writer.add("reduce_sum", writer.add("exp", shifted, {}, ".exp"), rows, ".sum");
  add_last(writer, "sub", Operands{shifted, writer.add("log", sum, {}, ".log")});
}

void write_l2_norm(CaseWriter& writer) {
  const Integers axes = reduced_axes(writer.node);
  const Json x = widened(writer, 0);
  Json sum = writer.add("mul", Operands{x, x}, {}, ".squares");
  if (!axes.empty())
    sum =
        writer.add("reduce_sum", sum, {{"axes", axes}, {"keepdims", writer.node.integer("keepdims", 1) != 0}}, ".sum");
  add_last(writer, "sqrt", sum);
}

/// In inference, one product and one sum for each element.
void write_batch_norm(CaseWriter& writer) {
  const Node& node = writer.node;
  // Before opset 14, a node asks for training by listing the statistics as outputs, whether they are read or not.
  const bool lists_statistics = node.opset < 14 && node.integer("is_test", 0) == 0 && node.output_names.size() > 1;
  if (node.integer("training_mode", lists_statistics ? 1 : 0) != 0) decline("it may be training");
  const auto by_channel = [&](std::size_t input) {
    Json column = along_channels(writer, input);
    if (writer.dtype(node.input(input).type) == "fp32") return column;
    return writer.add("cast", column, {{"dtype", "fp32"}}, "." + std::to_string(input) + ".wide");
  };
  const Json variance = writer.add("add", Operands{by_channel(4), node.real("epsilon", 1e-5)}, {}, ".guarded");
  const Json scale =
      writer.add("mul", Operands{by_channel(1), writer.add("rsqrt", variance, {}, ".inverse")}, {}, ".scale");
  const Json offset = writer.add("mul", Operands{by_channel(3), scale}, {}, ".offset");
  const Json shift = writer.add("sub", Operands{by_channel(2), offset}, {}, ".shift");
  add_last(writer, "add", Operands{writer.add("mul", Operands{widened(writer, 0), scale}, {}, ".scaled"), shift});
}

/// Each repeated axis gets a new one before it, along which it is broadcast.
void write_tile(CaseWriter& writer) {
  const Integers lengths = integers(writer.node.shape(0));
  const Integers repeats = integers(writer.node.data(1, "repeats"));
  if (repeats.size() != lengths.size()) decline("there is not one count for each axis");
  Integers once;
  Integers repeated;
  Integers result;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    if (repeats[axis] != 1 && lengths[axis] != 1) {
      once.push_back(1);
      repeated.push_back(repeats[axis]);
    }
    once.push_back(lengths[axis]);
    repeated.push_back(lengths[axis] == 1 ? repeats[axis] : lengths[axis]);
    result.push_back(checked_multiply(lengths[axis], repeats[axis]));
  }
  const Json split = writer.add("reshape", writer.input(0), {{"shape", once}}, ".split");
  writer.add("reshape", writer.add("broadcast_to", split, {{"shape", repeated}}, ".repeated"), {{"shape", result}});
}

/// DepthToSpace and SpaceToDepth split the axes, permute them, and merge them again.
void write_block_move(CaseWriter& writer) {
  const Node& node = writer.node;
  const Integers shape = integers(node.shape(0));
  const int64_t block = node.integer("blocksize", 0);
  if (shape.size() != 4 || block < 1) decline("it takes four axes, and a blocksize of 1 or more");
  const auto [batch, channels, height, width] = std::array{shape[0], shape[1], shape[2], shape[3]};
  Integers split = {batch, channels, height / block, block, width / block, block};
  Integers axes = {0, 3, 5, 1, 2, 4};
  if (node.op_type == "DepthToSpace") {
    const int64_t depth = channels / block / block;
    const bool is_depth_first = node.text("mode", "DCR") == "DCR";
    split = is_depth_first ? Integers{batch, block, block, depth, height, width}
                           : Integers{batch, depth, block, block, height, width};
    axes = is_depth_first ? Integers{0, 3, 4, 1, 5, 2} : Integers{0, 1, 4, 2, 5, 3};
  }
  const Json blocks = writer.add("reshape", writer.input(0), {{"shape", split}}, ".split");
  writer.add("reshape", writer.add("permute", blocks, {{"axes", axes}}, ".moved"), {{"shape", writer.result_shape()}});
}

}  // namespace

std::vector<Rule> composite_rules() {
  return {{"LeakyRelu", "leaky_relu", {"alpha"}, 1, write_leaky_relu},
          {"PRelu", "prelu", {}, 2, write_leaky_relu},
          {"HardSigmoid", "hard_sigmoid", {"alpha", "beta"}, 1, write_hard_sigmoid},
          {"HardSwish", "hard_swish", {}, 1, write_hard_sigmoid},
          {"Elu", "elu", {"alpha"}, 1, write_elu},
          {"Mish", "mish", {}, 1, write_mish},
          {"LogSoftmax", "log_softmax", {"axis"}, 1, write_log_softmax},
          {"ReduceL2", "reduce_l2", {"axes", "keepdims", "noop_with_empty_axes"}, 2, write_l2_norm},
          {"BatchNormalization",
           "batch_norm",
           {"epsilon", "momentum", "training_mode", "spatial", "is_test"},
           5,
           write_batch_norm},
          {"Tile", "tile", {}, 2, write_tile},
          {"DepthToSpace", "depth_to_space", {"blocksize", "mode"}, 1, write_block_move},
          {"SpaceToDepth", "space_to_depth", {"blocksize"}, 1, write_block_move}};
}

}  // namespace tilelab::internal::model
