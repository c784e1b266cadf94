// Activations, norms and layout changes, each as a few of tilelab's ops, which fuse as usual.
#include <bit>
#include <tilelab/normalize.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/reduce.hpp>
#include <tilelab/selection.hpp>

#include "onnx/shapes.hpp"
#include "onnx/translation.hpp"

namespace tilelab::internal::model {
namespace {

/// Formulas of several steps work in fp32, and round once. `value` has the dtype of the node's `input`.
Value widened(NodeBuilder& builder, const Value& value, std::size_t input = 0) {
  return builder.dtype(builder.node.input(input).type) == DType::fp32 ? value : cast(value, DType::fp32);
}

Value narrowed(NodeBuilder& builder, const Value& result) {
  const DType dtype = builder.dtype(builder.node.input(0).type);
  if (!is_float(dtype)) decline("unsupported dtype " + std::string(to_string(dtype)));
  return dtype == DType::fp32 ? result : cast(result, dtype);
}

/// Reshapes a list with an entry for each channel of the first input, so that it broadcasts along the channels. An
/// input of any other rank is returned unchanged.
Value along_channels(NodeBuilder& builder, std::size_t input) {
  if (builder.node.shape(input).size() != 1) return builder.input(input);
  Integers channels(std::max<std::size_t>(2, builder.node.shape(0).size()) - 1, 1);
  channels[0] = -1;
  return reshape(builder.input(input), channels);
}

ValueOrNumber leak_slope(NodeBuilder& builder) {
  if (builder.node.op_type == "LeakyRelu") return builder.node.real("alpha", 0.01);
  // Before opset 7 there is no broadcasting, and PRelu has a slope for each channel.
  return builder.node.opset < 7 ? along_channels(builder, 1) : builder.operand(1, 0);
}

Value build_leaky_relu(NodeBuilder& builder) {
  const Value x = builder.input(0);
  const ValueOrNumber slope = leak_slope(builder);
  const Value is_negative = less(x, 0);
  return where(is_negative, x * slope, x);
}

Value build_hard_sigmoid(NodeBuilder& builder) {
  const Node& node = builder.node;
  const bool is_swish = node.op_type == "HardSwish";
  const Value x = builder.input(0);
  const Value gate = minimum(relu(x * node.real("alpha", is_swish ? 1.0 / 6 : 0.2) + node.real("beta", 0.5)), 1);
  return is_swish ? x * gate : gate;
}

Value build_elu(NodeBuilder& builder) {
  const Value x = widened(builder, builder.input(0));
  const Value tail = expm1(minimum(x, 0)) * builder.node.real("alpha", 1);
  return narrowed(builder, relu(x) + tail);
}

Value build_mish(NodeBuilder& builder) {
  const Value x = widened(builder, builder.input(0));
  return narrowed(builder, x * tanh(softplus(x)));
}

Value build_log_softmax(NodeBuilder& builder) {
  const Node& node = builder.node;
  // Before opset 13, LogSoftmax runs over every axis from `axis` on.
  const std::size_t axis = node.axis(node.opset < 13 ? 1 : -1);
  const ReduceOptions rows{axes_from(axis, node.opset < 13 ? node.shape(0).size() : axis + 1), true};
  const Value x = widened(builder, builder.input(0));
  const Value shifted = x - reduce_max(x, rows);
  return narrowed(builder, shifted - log(reduce_sum(exp(shifted), rows)));
}

/// The reductions that sum some function of the elements.
Value build_sum_of(NodeBuilder& builder) {
  const std::string& type = builder.node.op_type;
  const ReduceOptions options{reduced_axes(builder.node), builder.node.integer("keepdims", 1) != 0};
  const auto sum = [&](const Value& terms) {
    return options.axes->entries.empty() ? terms : reduce_sum(terms, options);
  };
  if (type == "ReduceL1") return sum(abs(builder.input(0)));
  const Value x = widened(builder, builder.input(0));
  if (type == "ReduceLogSum") return narrowed(builder, log(sum(x)));
  if (type != "ReduceLogSumExp") return narrowed(builder, type == "ReduceL2" ? sqrt(sum(x * x)) : sum(x * x));
  if (options.axes->entries.empty()) return narrowed(builder, x * 1);
  // The shift is clamped, since subtracting an infinite maximum from itself would give NaN.
  const double far = largest_finite(DType::fp32);
  const Value shift = clip(reduce_max(x, {options.axes, true}), -far, far);
  const Value total = log(sum(exp(x - shift)));
  return narrowed(builder, total + reshape(shift, builder.result_shape()));
}

/// The vector unit has no product reduction, so halves are multiplied until one element is left.
Value build_product_of(NodeBuilder& builder) {
  const Integers lengths = integers(builder.node.shape(0));
  const bool has_floats = is_float(builder.dtype(builder.node.input(0).type));
  Value x = has_floats ? widened(builder, builder.input(0)) : builder.input(0);
  for (const int64_t axis : reduced_axes(builder.node)) {
    const DimList axes = {axis};
    int64_t length = lengths[axis_index(axis, lengths.size())];
    const auto whole = static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(length)));
    if (whole > length) x = pad(x, {0, whole - length}, {.value = 1, .convention = PadConvention::onnx, .axes = axes});
    for (length = whole; length > 1; length /= 2)
      x = slice(x, {0}, {length / 2}, {axes}) * slice(x, {length / 2}, {length}, {axes});
  }
  return reshape(has_floats ? narrowed(builder, x) : x, builder.result_shape());
}

/// For inference only: one multiplication and one addition for each element.
Value build_batch_norm(NodeBuilder& builder) {
  const Node& node = builder.node;
  // Before opset 14, a node asks for training by listing the statistics as outputs, whether they are read or not.
  const bool lists_statistics = node.opset < 14 && node.integer("is_test", 0) == 0 && node.output_names.size() > 1;
  if (node.integer("training_mode", lists_statistics ? 1 : 0) != 0) decline("it may be training");
  const auto by_channel = [&](std::size_t input) { return widened(builder, along_channels(builder, input), input); };
  const Value variance = by_channel(4) + node.real("epsilon", 1e-5);
  const Value weight = by_channel(1);
  const Value scale = weight * rsqrt(variance);
  const Value offset = by_channel(3) * scale;
  const Value shift = by_channel(2) - offset;
  return narrowed(builder, widened(builder, builder.input(0)) * scale + shift);
}

Value build_instance_norm(NodeBuilder& builder) {
  const std::size_t rank = builder.node.shape(0).size();
  if (rank < 3) decline("it has no axis after the channels");
  const Value x = builder.input(0);
  return layer_norm(x, {axes_from(2, rank), builder.node.real("epsilon", 1e-5), along_channels(builder, 1),
                        along_channels(builder, 2)});
}

/// Each repeated axis gets a new axis before it, along which the input is broadcast.
Value build_tile(NodeBuilder& builder) {
  const Integers lengths = integers(builder.node.shape(0));
  const Integers repeats = integers(builder.node.data(1, "repeats"));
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
  return reshape(broadcast_to(reshape(builder.input(0), once), repeated), result);
}

/// DepthToSpace and SpaceToDepth split the axes, permute them, and merge them again.
Value build_block_move(NodeBuilder& builder) {
  const Node& node = builder.node;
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
  return reshape(permute(reshape(builder.input(0), split), axes), builder.result_shape());
}

}  // namespace

std::vector<Rule> composite_rules() {
  return {{"LeakyRelu", "", "alpha", 1, build_leaky_relu},
          {"PRelu", "prelu", "", 2, build_leaky_relu},
          {"HardSigmoid", "", "alpha beta", 1, build_hard_sigmoid},
          {"HardSwish", "", "", 1, build_hard_sigmoid},
          {"Elu", "", "alpha", 1, build_elu},
          {"Mish", "", "", 1, build_mish},
          {"LogSoftmax", "", "axis", 1, build_log_softmax},
          {"ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp", "", "axes keepdims noop_with_empty_axes",
           2, build_sum_of},
          {"ReduceProd", "", "axes keepdims noop_with_empty_axes", 2, build_product_of},
          {"BatchNormalization", "batch_norm", "epsilon momentum training_mode spatial is_test", 5, build_batch_norm},
          {"InstanceNormalization", "layer_norm", "epsilon", 3, build_instance_norm},
          {"Tile", "", "", 2, build_tile},
          {"DepthToSpace", "", "blocksize mode", 1, build_block_move},
          {"SpaceToDepth", "", "blocksize", 1, build_block_move}};
}

}  // namespace tilelab::internal::model
