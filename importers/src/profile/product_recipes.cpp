// Recipes for the kernels of the cube unit, and for those that work on its layouts.
#include <cmath>
#include <numeric>
#include <tilelab/cube.hpp>
#include <tilelab/products.hpp>
#include <tilelab/rearrange.hpp>

#include "profile/kernel_graph.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal::recipes {
namespace {

/// The shape that the tensor would have in row-major order. An image's is [N, C, H, W].
Shape logical_shape(const std::vector<ProfileTensor>& tensors, std::size_t index) {
  const ProfileTensor& tensor = usable_tensor(tensors, index);
  Lengths shape = tensor.shape;
  if (tensor.format == "NC1HWC0" && shape.size() == 5) return {shape[0], shape[1] * shape[4], shape[2], shape[3]};
  if (tensor.format == "NHWC" && shape.size() == 4) return {shape[0], shape[3], shape[1], shape[2]};
  if (tensor.format == "HWCN" && shape.size() == 4) return {shape[3], shape[2], shape[0], shape[1]};
  if (tensor.format == "FRACTAL_NZ" && shape.size() >= 4) {
    const auto fractals = shape.end() - 4;
    const Lengths matrix = {fractals[1] * fractals[2], fractals[0] * fractals[3]};
    shape.erase(fractals, shape.end());
    shape.insert(shape.end(), matrix.begin(), matrix.end());
  }
  return Shape(shape);
}

/// The stride and the pads that take a window from one length to another.
struct GuessedSlide {
  GuessedSlide(int64_t from, int64_t to, int64_t taps)
      : stride(std::max<int64_t>(1, std::llround(real(from - taps / 2) / real(to)))),
        length(std::min(from, (to - 1) * stride + taps)),
        pads((to - 1) * stride + taps - length) {}

  int64_t stride;
  /// The length of the input that the windows cover.
  int64_t length;
  int64_t pads;
};

struct GuessedConv {
  Shape image;
  Shape result;
  /// [M, C / groups, height, width]
  Shape weights{};

  int64_t groups() const { return image[1] / weights[1]; }
};

/// FRACTAL_Z is [C1 × taps, M1, 16, C0]. It merges groups until they fill fractals, and the merged groups are timed.
Shape logical_weights(const ProfileTensor& stored, const GuessedConv& conv) {
  require(stored.shape.size() == 4);
  if (stored.format != "FRACTAL_Z") return logical_shape({stored}, 0);
  const int64_t groups =
      std::gcd(conv.image[1], std::max<int64_t>(1, conv.result[1] / (stored.shape[1] * stored.shape[2])));
  const int64_t taps = std::max<int64_t>(1, stored.shape[0] * stored.shape[3] / conv.image[1]);
  const int64_t side = std::llround(std::sqrt(real(taps)));
  const int64_t height = side * side == taps ? side : 1;
  return {conv.result[1], conv.image[1] / groups, height, taps / height};
}

Value guessed_conv(KernelGraph& graph, const GuessedConv& conv, DType dtype) {
  const GuessedSlide down(conv.image[2], conv.result[2], conv.weights[2]);
  const GuessedSlide across(conv.image[3], conv.result[3], conv.weights[3]);
  graph.guessed.push_back(
      fmt::format("window={}x{} strides={}x{}", conv.weights[2], conv.weights[3], down.stride, across.stride));
  const Value x = graph.add_input({conv.image[0], conv.image[1], down.length, across.length}, dtype);
  return tilelab::conv(x, graph.add_input({conv.weights.begin(), conv.weights.end()}, dtype),
                       {.strides = DimList{down.stride, across.stride},
                        .pads = DimList{{down.pads / 2, (down.pads + 1) / 2}, {across.pads / 2, (across.pads + 1) / 2}},
                        .groups = conv.groups(),
                        .hf32 = graph.hf32 && dtype == DType::fp32});
}

/// [B, H, S] of the queries. A training kernel shows these axes in its tensor of 8 statistics for each query. An
/// inference kernel shows them only if its queries have four axes, and otherwise H is guessed.
Shape query_axes(const KernelGraph& graph) {
  constexpr int64_t usual_width = 128;
  for (const auto* side : {&graph.kernel.outputs, &graph.kernel.inputs}) {
    for (const ProfileTensor& tensor : *side) {
      const Lengths& shape = tensor.shape;
      if (tensor.dtype != "fp32" || shape.size() < 3 || shape.back() != 8 || tensor.elements() == 0) continue;
      return shape.size() == 3 ? Shape{1, shape[1], shape[0]} : Shape{shape[0], shape[1], shape[2]};
    }
  }
  const Lengths& q = graph.shape(0);
  require(q.size() == 3 || q.size() == 4);
  return q.size() == 4 ? Shape{q[0], q[1], q[2]} : Shape{q[0], ceil_div(q[2], usual_width), q[1]};
}

}  // namespace

Value multiplied(KernelGraph& graph, Op /*op*/) {
  graph.stands_in = true;
  Shape a = logical_shape(graph.kernel.inputs, 0);
  const Shape b = logical_shape(graph.kernel.inputs, 1);
  const Shape result = logical_shape(graph.kernel.outputs, 0);
  require(std::min({a.rank(), b.rank(), result.rank()}) >= 2);
  const auto lacks = [&](const Shape& operand, int from_end) {
    return ceil_div(operand[operand.rank() - from_end], fractal_rows) !=
           ceil_div(result[result.rank() - from_end], fractal_rows);
  };
  MatmulOptions options{.transpose_a = lacks(a, 2), .transpose_b = lacks(b, 1)};
  const auto agree = [](int64_t one, int64_t other) { return std::abs(one - other) < fractal_row_bytes; };
  const auto last = [](const Shape& shape, bool second) { return shape[shape.rank() - (second ? 2 : 1)]; };
  require(agree(last(a, !options.transpose_a), last(result, true)) &&
          agree(last(b, options.transpose_b), last(result, false)) &&
          agree(last(a, options.transpose_a), last(b, !options.transpose_b)));
  graph.guessed.push_back(fmt::format("transpose_a={} transpose_b={}", options.transpose_a, options.transpose_b));
  a[a.rank() - (options.transpose_a ? 2 : 1)] = last(b, !options.transpose_b);
  // In a grouped matmul, the rows are shared out among the groups of weights.
  if (result.rank() == 2 && b.rank() == 3 && a.rank() == 2 && !options.transpose_a)
    a = {b[0], ceil_div(a[0], b[0]), a[1]};
  if (is_float(graph.dtype(0))) options.dtype = graph.result_dtype();
  options.hf32 = graph.hf32 && graph.dtype(0) == DType::fp32;
  const Value left = graph.add_input({a.begin(), a.end()}, graph.dtype(0));
  return matmul(left, graph.add_input({b.begin(), b.end()}, graph.dtype(0)), options);
}

Value convolved(KernelGraph& graph, Op op) {
  graph.stands_in = graph.counts_only_products = true;
  std::vector<ProfileTensor> tensors = graph.kernel.inputs;
  std::erase_if(tensors, [](const ProfileTensor& tensor) { return tensor.shape.size() < 4; });
  require(tensors.size() >= 2);
  tensors.resize(2);
  tensors.push_back(usable_tensor(graph.kernel.outputs, 0));
  // Reorders the tensors as in the forward pass: the image, the weights and the result.
  if (op == "weights") std::swap(tensors[1], tensors[2]);
  if (op == "input" && tensors[1].format == "FRACTAL_Z") std::swap(tensors[0], tensors[1]);
  if (op == "input") std::rotate(tensors.begin(), tensors.begin() + 2, tensors.end());
  GuessedConv conv{logical_shape(tensors, 0), logical_shape(tensors, 2)};
  require(conv.image.rank() == 4 && conv.result.rank() == 4);
  conv.weights = logical_weights(usable_tensor(tensors, 1), conv);
  require(conv.groups() > 0 && conv.result[1] % conv.groups() == 0);
  const DType dtype = profile_dtype(tensors[0]);
  const int64_t filters = conv.result[1] / conv.groups();
  if (op == "forward") return guessed_conv(graph, conv, dtype);
  if (op == "input") {
    const Shape mirrored = conv.weights.with(0, conv.image[1]).with(1, filters);
    return guessed_conv(graph, {conv.image.with(1, conv.result[1]), conv.image, mirrored}, dtype);
  }
  const int64_t pixels = volume(conv.result.with(1, 1));
  const Value gradient = graph.add_input({conv.groups(), filters, pixels}, dtype);
  return matmul(gradient, graph.add_input({conv.groups(), pixels, volume(conv.weights.with(0, 1))}, dtype),
                {.dtype = DType::fp32, .hf32 = graph.hf32 && dtype == DType::fp32});
}

Value attended(KernelGraph& graph, Op op) {
  graph.stands_in = true;
  // The backward pass has five products for the forward's two.
  if (op == "backward") graph.repeats = 2.5;
  const Shape queries = query_axes(graph);
  const Lengths& q = graph.shape(0);
  const Lengths& k = graph.shape(1);
  require(q.size() == k.size());
  const int64_t width = volume(Shape(q)) / volume(queries);
  require(width > 0);
  const auto sequence_axis = std::ranges::find(q.rbegin() + 1, q.rend(), queries[2]);
  const int64_t keys = sequence_axis == q.rend() ? queries[2] : k.rbegin()[sequence_axis - q.rbegin()];
  const Lengths key_shape = {queries[0], std::gcd(queries[1], volume(Shape(k)) / (queries[0] * keys * width)), keys,
                             width};
  const bool causal = queries[2] > 1 && std::ranges::any_of(graph.kernel.inputs, [](const ProfileTensor& tensor) {
                        return (tensor.dtype == "bool" || tensor.dtype == "uint8") && tensor.shape.size() >= 2;
                      });
  const Operands operands = {graph.add_input({queries[0], queries[1], queries[2], width}, graph.dtype(0)),
                             graph.add_input(key_shape, graph.dtype(0)), graph.add_input(key_shape, graph.dtype(0))};
  return graph.guess("attention", operands, {{"causal", causal}});
}

Value reformatted(KernelGraph& graph, Op /*op*/) {
  graph.stands_in = true;
  const ProfileTensor& from = usable_tensor(graph.kernel.inputs, 0);
  const bool packs = !from.format.starts_with("FRACTAL") && !from.format.ends_with("C0");
  const ProfileTensor& blocked = packs ? usable_tensor(graph.kernel.outputs, 0) : from;
  const Lengths& plain = packs ? from.shape : graph.result_shape();
  const Lengths& blocks = blocked.shape;
  require(blocks.size() >= 4 && plain.size() >= 2);
  const int64_t lanes = blocks.back();
  const int64_t rows = volume(Shape(blocks)) / lanes;
  // The blocked side as four axes, and the order in which the plain side has them.
  Shape split = {blocks[0], blocks[1], rows / blocks[0] / blocks[1], lanes};
  Dims order = {0, 1, 3, 2};
  if (blocked.format.starts_with("FRACTAL_Z")) {
    const int64_t channel_blocks = std::gcd(blocks[0], ceil_div(plain[1], lanes));
    split = {channel_blocks, blocks[0] / channel_blocks, rows / blocks[0], lanes};
    order = {2, 0, 3, 1};
    graph.repeats = 3;  // fitted: the vendor's kernel moves a window's taps one by one
  } else if (blocked.format == "FRACTAL_NZ") {
    const auto fractals = blocks.end() - 4;
    split = {rows / (fractals[0] * fractals[1] * fractals[2]), fractals[0], fractals[1] * fractals[2], lanes};
    order = {0, 2, 1, 3};
  }
  Lengths turned;
  Dims back = order;
  for (int axis = 0; axis < order.rank(); ++axis) {
    turned.push_back(split[static_cast<int>(order[axis])]);
    back[static_cast<int>(order[axis])] = axis;
  }
  return packs ? permute(graph.add_input(turned, graph.dtype(0)), back)
               : permute(graph.add_input({split.begin(), split.end()}, graph.dtype(0)), order);
}

Value pooled(KernelGraph& graph, Op op) {
  const Lengths& from = graph.shape(0);
  const Lengths& to = graph.result_shape();
  require(from.size() == to.size() && from.size() >= 2);
  Lengths window;
  Lengths strides;
  const auto first_axis = static_cast<std::size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
  for (std::size_t axis = std::min(first_axis, from.size() - 1); axis < from.size(); ++axis) {
    require(to[axis] <= from[axis]);
    strides.push_back(from[axis] / to[axis]);
    window.push_back(from[axis] - (to[axis] - 1) * strides.back());
  }
  // A second output marks the largest element, which takes a pass for each tap.
  if (graph.output_count() > 1) graph.repeats = real(volume(Shape(window)));
  return graph.guess(op, {graph.input(0)}, {{"window", window}, {"strides", strides}});
}

}  // namespace tilelab::internal::recipes
