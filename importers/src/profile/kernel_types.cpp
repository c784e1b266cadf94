// The graph of each Ascend kernel type that tilelab's operators can express. A profile records no attributes, so they
// are inferred from the shapes.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tilelab/rearrange.hpp>
#include <tilelab/selection.hpp>

#include "profile/kernel_graph.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace recipes {
namespace {

Value unary(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0)}); }

/// Types such as Adds hold their second operand in an attribute.
Value binary(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0), graph.input_count() > 1 ? ValueOrNumber(graph.input(1)) : any_number});
}

Value comparison(KernelGraph& graph, Op op) {
  const auto rank = [&](std::size_t input) {
    return std::tuple(!graph.shape(input).empty(), is_float(graph.dtype(input)), size_of(graph.dtype(input)));
  };
  const DType common = graph.dtype(rank(0) < rank(1) ? 1 : 0);
  return graph.add(op, {graph.input(0, common), graph.input(1, common)});
}

Value square(KernelGraph& graph, Op op) {
  const Value x = graph.input(0);
  return graph.add(op, {x, x});
}

Value power(KernelGraph& graph, Op op) {
  if (graph.input_count() > 1 && std::ranges::any_of(graph.shape(1), [](int64_t length) { return length > 1; }))
    throw Error("", "its exponent is a tensor");
  graph.guessed.emplace_back("exponent=2");
  return graph.add(op, {graph.input(0), 2});
}

Value sum_of_all(KernelGraph& graph, Op op) {
  Value sum = graph.input(0);
  for (std::size_t input = 1; input < graph.input_count(); ++input) sum = graph.add(op, {sum, graph.input(input)});
  return sum;
}

Value scaled_add(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0), graph.input(1) * any_number}); }

Value ternary(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0), graph.input(1), graph.input(2)}); }

Value choice(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0, DType::boolean), graph.input(1), graph.input(2)});
}

Value masked_fill(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(1, DType::boolean), 0, graph.input(0)});
}

Value conversion(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0, graph.dtype(0))}, {{"dtype", graph.result_dtype()}});
}

Value broadcast(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0)}, {{"shape", graph.result_shape()}});
}

/// A fill reads nothing of the tensor that it fills.
Value filled(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.add_input({}, graph.result_dtype())}, {{"shape", graph.result_shape()}});
}

/// The recipe's `op` field holds the mode, since the op is always `pad`.
Value padded(KernelGraph& graph, Op mode) {
  const Lengths& from = graph.shape(0);
  const Lengths& to = graph.result_shape();
  require(from.size() == to.size());
  Lengths pads;
  for (std::size_t axis = from.size(); axis-- > 0;) {
    const int64_t growth = to[axis] - from[axis];
    const int64_t before = growth % 2 == 0 ? growth / 2 : 0;
    pads.insert(pads.end(), {before, growth - before});
  }
  return graph.guess("pad", {graph.input(0)}, {{"pads", pads}, {"mode", std::string(mode)}});
}

/// The axes of `from` that `to` lacks, or has as 1. Where there is a choice, the later axes are taken.
Lengths lost_axes(const Lengths& from, const Lengths& to) {
  Lengths axes;
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const bool kept = next < to.size() && to[next] == from[axis];
    if (!kept) axes.push_back(static_cast<int64_t>(axis));
    if (kept || from.size() == to.size()) ++next;
  }
  return axes;
}

Value sliced(KernelGraph& graph, Op op) {
  const Lengths& from = graph.shape(0);
  Lengths ends = graph.result_shape();
  if (ends.size() < from.size()) {
    const Lengths lost = lost_axes(from, ends);
    if (lost.size() + ends.size() == from.size()) {
      for (const int64_t axis : lost) ends.insert(ends.begin() + axis, 1);
    } else {
      ends.insert(ends.begin(), from.size() - ends.size(), 1);
    }
  }
  require(ends.size() == from.size());
  return graph.guess(op, {graph.input(0)}, {{"starts", Lengths(ends.size(), 0)}, {"ends", ends}});
}

Value permuted(KernelGraph& graph, Op op) {
  Lengths unused = graph.shape(0);
  Lengths axes;
  for (const int64_t length : graph.result_shape()) {
    const auto found = std::ranges::find(unused, length);
    require(found != unused.end());
    axes.push_back(found - unused.begin());
    *found = 0;
  }
  // Nobody transposes to change nothing, so two axes of one length were swapped.
  const Lengths& to = graph.result_shape();
  for (std::size_t last = axes.size(); last-- > 0 && std::ranges::is_sorted(axes);) {
    for (std::size_t other = last; other-- > 0 && std::ranges::is_sorted(axes);) {
      if (to[other] == to[last] && to[last] > 1) std::swap(axes[other], axes[last]);
    }
  }
  return graph.guess(op, {graph.input(0)}, {{"axes", axes}});
}

Value concatenated(KernelGraph& graph, Op op) {
  const Lengths& to = graph.result_shape();
  Operands parts;
  int64_t axis = 0;
  for (std::size_t input = 0; input < graph.input_count(); ++input) {
    const Lengths& from = graph.shape(input);
    if (from.size() != to.size() || graph.dtype(input) != graph.result_dtype()) continue;  // the axis, as a tensor
    if (from != to) axis = std::ranges::mismatch(from, to).in1 - from.begin();
    parts.emplace_back(graph.input(input));
  }
  return graph.guess(op, parts, {{"axis", axis}});
}

Value stacked(KernelGraph& graph, Op op) {
  Lengths part = graph.shape(0);
  const int64_t axis = std::ranges::mismatch(part, graph.result_shape()).in1 - part.begin();
  part.insert(part.begin() + axis, 1);
  Operands parts;
  for (std::size_t input = 0; input < graph.input_count(); ++input)
    parts.emplace_back(graph.add_input(part, graph.result_dtype()));
  return graph.guess(op, parts, {{"axis", axis}});
}

Value reduced(KernelGraph& graph, Op op) {
  const Lengths axes = lost_axes(graph.shape(0), graph.result_shape());
  if (axes.empty()) return broadcast(graph, "broadcast_to");
  return graph.guess(op, {graph.input(0)}, {{"axes", axes}});
}

Value softmax(KernelGraph& graph, Op op) { return graph.guess(op, {graph.input(0)}, {{"axis", -1}}); }

Value masked_softmax(KernelGraph& graph, Op op) {
  const Value scaled = graph.input(0) * any_number;
  return graph.guess(op, {where(graph.input(1, DType::boolean), 0, scaled)}, {{"axis", -1}});
}

/// The inputs from `first` on are the weight and the bias, whose rank gives the axes.
Value normalized(KernelGraph& graph, Op op, const Value& x, std::size_t first) {
  Operands in = {x};
  Lengths axes = {-1};
  for (std::size_t input = first; input < graph.input_count() && in.size() < 3; ++input) {
    if (!is_float(graph.dtype(input))) continue;  // LayerNormV4's normalized shape
    in.emplace_back(graph.input(input));
    const Lengths& weight = graph.shape(input);
    const auto ones = std::ranges::find_if(weight, [](int64_t length) { return length > 1; }) - weight.begin();
    axes.resize(static_cast<std::size_t>(std::max<int64_t>(std::ssize(weight) - ones, 1)));
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  }
  if (in.size() == 1) return graph.guess(op, in, {{"axes", axes}});
  return graph.add(op, in, {{"axes", axes}});
}

Value norm(KernelGraph& graph, Op op) { return normalized(graph, op, graph.input(0), 1); }

Value add_norm(KernelGraph& graph, Op op) {
  const Value sum = binary(graph, "add");
  graph.store(sum);
  return normalized(graph, op, sum, 2);
}

Value tanh_gelu(KernelGraph& graph, Op op) { return graph.guess(op, {graph.input(0)}, {{"approximate", "tanh"}}); }

Value fast_gelu(KernelGraph& graph, Op op) {
  const Value x = graph.input(0);
  return x * graph.add(op, {x * 1.702});
}

/// One half of the input gates the other. A second output, as GeGluV2 has, keeps the gate for the backward pass.
Value gated(KernelGraph& graph, Op op) {
  const Lengths& from = graph.shape(0);
  const Lengths& to = graph.result_shape();
  require(from.size() == to.size() && from != to);
  const Value x = graph.input(0);
  Lengths starts(to.size(), 0);
  const Value half = slice(x, starts, to);
  const Value gate = op == "gelu" ? graph.guess(op, {half}, {{"approximate", "tanh"}}) : graph.add(op, {half});
  if (graph.output_count() > 1) graph.store(gate);
  std::ranges::transform(from, to, starts.begin(), std::minus());
  return gate * slice(x, starts, from);
}

struct Recipe {
  /// The kernel types, separated by spaces, without the endings that `is_form_of` allows. A star stands for any text.
  std::string_view types;
  Value (*build)(KernelGraph&, Op);
  /// Empty if the op's name is the type in snake case.
  Op op{};
  /// What the vendor's kernel adds to a launch on all cores, before it moves anything. It is fitted to profiles.
  double setup_us = 0;
};

constexpr auto table = std::to_array<Recipe>({
    {"Add Adds", binary, "add"},
    {"Sub Subs", binary, "sub"},
    {"Mul Muls", binary, "mul"},
    {"Div Divs RealDiv", binary, "div"},
    {"Maximum Minimum LogicalAnd LogicalOr", binary},
    {"AddN", sum_of_all, "add"},
    {"Axpy", scaled_add, "add"},
    {"ClipByValue", ternary, "clip"},
    {"Square", square, "mul"},
    {"Pow Pows Power", power, "pow"},
    {"Neg Abs Exp Log Erf Sqrt Rsqrt Reciprocal Relu Sigmoid Tanh Silu LogicalNot", unary},
    {"Inv", unary, "reciprocal"},
    {"Swish", unary, "silu"},
    {"Gelu", tanh_gelu},
    {"FastGelu", fast_gelu, "sigmoid"},
    {"SwiGlu", gated, "silu"},
    {"GeGlu", gated, "gelu"},
    {"Equal NotEqual Less LessEqual Greater GreaterEqual", comparison},
    {"Select", choice, "where"},
    {"MaskedFill", masked_fill, "where"},
    {"Cast TensorMove Identity", conversion, "cast"},
    {"BroadcastTo Expand", broadcast, "broadcast_to"},
    {"ZerosLike OnesLike Fill Fills", filled, "broadcast_to"},
    {"Pad", padded, "constant"},
    {"MirrorPad", padded, "reflect"},
    {"Slice StridedSlice", sliced, "slice"},
    {"Transpose", permuted, "permute", 14},
    {"Concat", concatenated, "concat"},
    {"Pack", stacked, "concat"},
    {"ReduceSum ReduceMean ReduceMax ReduceMin", reduced, "", 14},
    {"Softmax", softmax},
    {"ScaledMaskedSoftmax", masked_softmax, "softmax"},
    {"LayerNorm RmsNorm", norm},
    {"AddLayerNorm InplaceAddLayerNorm", add_norm, "layer_norm"},
    {"AddRmsNorm InplaceAddRmsNorm", add_norm, "rms_norm"},
    {"MatMul BatchMatMul Gemm GroupedMatmul", multiplied},
    {"Conv2D DepthwiseConv2D", convolved, "forward"},
    {"Conv2DBackpropInput DepthwiseConv2DBackpropInput Conv2DTranspose", convolved, "input"},
    {"Conv2DBackpropFilter DepthwiseConv2DBackpropFilter", convolved, "weights"},
    {"FlashAttentionScore PromptFlashAttention IncreFlashAttention FusedInferAttentionScore", attended, "forward"},
    {"FlashAttentionScoreGrad", attended, "backward"},
    {"TransData", reformatted, "", 13},
    {"MaxPool MaxPoolWithArgmax", pooled, "max_pool"},
    {"AvgPool", pooled, "avg_pool"},
    {"Gather Embedding", gathered},
    {"AsStrided Index IndexByTensor GatherElements GatherNd Tile ReverseV2 Roll Tril Triu Range Arange", moved,
     "result"},
    {"ViewCopy IndexPut InplaceIndexAdd Scatter* StridedSliceAssign", moved, "updates"},
    {"MemSet AtomicAddrClean DynamicAtomicAddrClean", filled, "broadcast_to", 8},
    {"RotaryMul* RotaryPositionEmbedding* ApplyRotaryPosEmb", streamed, "mul neg mul add"},
    {"ApplyAdam* ApplyCamePart* Lamb*", streamed, "mul add mul mul add sqrt add div mul sub"},
    {"ForeachSqrt* ForeachAddcdiv* ForeachDiv* Addcdiv", streamed, "div add"},
    {"Foreach* Apply* SGD Addcmul Lerp AssignAdd AxpyV2", streamed, "mul add"},
    {"DropOutDoMask Dropout NLLLoss* AdaptiveAvgPool*", streamed, "mul", 8},
    {"LpNorm LpNormReduce LpNormUpdate SquareSumV1 ReduceAll ReduceAny ArgMax ArgMaxWithValue", streamed, "mul", 14},
    {"LayerNormGrad LayerNormXBackprop LayerNormBetaGammaBackprop AddLayerNormGrad GroupNorm* BatchNorm* BN*", streamed,
     "mul rows sub rows mul"},
    {"RmsNormGrad SoftmaxGrad ScaledMaskedSoftmaxGrad", streamed, "mul rows sub mul"},
    {"LogSoftmax LogSoftmaxGrad CrossEntropyLoss* SoftmaxCrossEntropyWithLogits", streamed, "rows exp rows sub", 12},
    {"GeluGrad FastGeluGrad GeGluGrad SwiGluGrad SiluGrad SwishGrad", streamed, "mul exp add div mul mul add mul"},
    {"Sin Cos Mish Softplus Elu", streamed, "mul exp add div mul add"},
    {"*Grad *Backward *Backprop *GradWithArgmax LeakyRelu Relu6 HardSwish HardSigmoid", streamed, "maximum mul"},
    {"Split SplitV Unpack IsFinite IsInf IsNan NonZero Cumsum OneHot Floor Ceil Round Sign", streamed, "add"},
    {"TopK Upsample* Resize* UnsortedSegmentSum", streamed, "add"},
});

/// "concatv2d" is a form of "concat". V2 marks a version, and D a form that takes attributes in place of small tensors.
bool is_form_of(std::string_view type, std::string_view base) {
  if (base.ends_with('*')) return type.starts_with(base.substr(0, base.size() - 1));
  if (base.starts_with('*')) {
    const std::size_t start = type.rfind(base.substr(1));
    return start != std::string_view::npos && is_form_of(type.substr(start), base.substr(1));
  }
  if (!type.starts_with(base)) return false;
  std::string_view ending = type.substr(base.size());
  if (ending.ends_with('d')) ending.remove_suffix(1);
  return ending.empty() || (ending.size() == 2 && ending[0] == 'v' && ending[1] >= '1' && ending[1] <= '9');
}

}  // namespace
}  // namespace recipes

KernelWork kernel_work(const KernelSignature& kernel, bool hf32, bool copies_result) {
  const std::string type = lower_case(kernel.type);
  const auto matches = [&](std::string_view base) { return recipes::is_form_of(type, lower_case(base)); };
  for (const recipes::Recipe& recipe : recipes::table) {
    const std::vector<std::string_view> bases = split(recipe.types, " ");
    const auto base = std::ranges::find_if(bases, matches);
    if (base == bases.end()) continue;
    recipes::KernelGraph graph(kernel, hf32);
    graph.setup_us = recipe.setup_us;
    const Value result = recipe.build(graph, recipe.op.empty() ? snake_case(*base) : std::string(recipe.op));
    if (!graph.stands_in && volume(result.type().shape()) != volume(Shape(graph.result_shape())))
      throw Error("", "its result's shape doesn't follow from its inputs");
    graph.store(copies_result ? cast(result, result.type().dtype()) : result);
    return static_cast<const KernelWork&>(graph);
  }
  throw Error("", "no graph of our operators is known for this type");
}

}  // namespace tilelab::internal
