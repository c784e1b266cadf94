// The graph of each Ascend kernel type that our operators can express. A profile records no attributes, so each is
// read from the shapes.
#include <algorithm>
#include <numeric>
#include <tilelab/error.hpp>

#include "profile/kernel_graph.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {
namespace recipes {

using Lengths = KernelGraph::Lengths;
using Op = std::string_view;

void require(bool holds) {
  if (!holds) throw Error("", "its shapes don't suit its type");
}

/// A value doesn't change the time, and this one fits every dtype.
constexpr int any_number = 2;

std::string unary(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0)}); }

/// Types such as Adds hold their second operand in an attribute.
std::string binary(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0), graph.input_count() > 1 ? Json(graph.input(1)) : Json(any_number)});
}

std::string comparison(KernelGraph& graph, Op op) {
  const auto rank = [&](std::size_t input) {
    return std::tuple(!graph.shape(input).empty(), is_float(graph.dtype(input)), size_of(graph.dtype(input)));
  };
  const DType common = graph.dtype(rank(0) < rank(1) ? 1 : 0);
  return graph.add(op, {graph.input(0, common), graph.input(1, common)});
}

std::string square(KernelGraph& graph, Op op) {
  const std::string x = graph.input(0);
  return graph.add(op, {x, x});
}

std::string power(KernelGraph& graph, Op op) {
  if (graph.input_count() > 1 && std::ranges::any_of(graph.shape(1), [](int64_t length) { return length > 1; }))
    throw Error("", "its exponent is a tensor");
  graph.note_guess("exponent=2");
  return graph.add(op, {graph.input(0), 2});
}

std::string sum_of_all(KernelGraph& graph, Op op) {
  std::string sum = graph.input(0);
  for (std::size_t input = 1; input < graph.input_count(); ++input) sum = graph.add(op, {sum, graph.input(input)});
  return sum;
}

std::string scaled_add(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0), graph.add("mul", {graph.input(1), any_number})});
}

std::string clip(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.add("maximum", {graph.input(0), graph.input(1)}), graph.input(2)});
}

std::string choice(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0, DType::boolean), graph.input(1), graph.input(2)});
}

std::string masked_fill(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(1, DType::boolean), 0, graph.input(0)});
}

std::string logical_not(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0), 0}); }

std::string logical_and(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0), graph.input(1), 0}); }

std::string logical_or(KernelGraph& graph, Op op) { return graph.add(op, {graph.input(0), 1, graph.input(1)}); }

std::string conversion(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0, graph.dtype(0))}, {{"dtype", to_string(graph.result_dtype())}});
}

std::string broadcast(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.input(0)}, {{"shape", graph.result_shape()}});
}

/// It reads nothing of the tensor that it fills.
std::string filled(KernelGraph& graph, Op op) {
  return graph.add(op, {graph.add_input({}, graph.result_dtype())}, {{"shape", graph.result_shape()}});
}

/// `mode` is in the place of the op, which is always `pad`.
std::string padded(KernelGraph& graph, Op mode) {
  const Lengths& from = graph.shape(0);
  const Lengths& to = graph.result_shape();
  require(from.size() == to.size());
  Lengths pads;
  for (std::size_t axis = from.size(); axis-- > 0;) {
    const int64_t growth = to[axis] - from[axis];
    const int64_t before = growth % 2 == 0 ? growth / 2 : 0;
    pads.insert(pads.end(), {before, growth - before});
  }
  return graph.guess("pad", {graph.input(0)}, {{"pads", pads}, {"mode", mode}});
}

/// The axes of `from` that `to` lacks, or has as 1. Where there is a choice, it takes the later ones.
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

std::string sliced(KernelGraph& graph, Op op) {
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

std::string permuted(KernelGraph& graph, Op op) {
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

std::string concatenated(KernelGraph& graph, Op op) {
  const Lengths& to = graph.result_shape();
  Json::array_t parts;
  int64_t axis = 0;
  for (std::size_t input = 0; input < graph.input_count(); ++input) {
    const Lengths& from = graph.shape(input);
    if (from.size() != to.size() || graph.dtype(input) != graph.result_dtype()) continue;  // the axis, as a tensor
    if (from != to) axis = std::ranges::mismatch(from, to).in1 - from.begin();
    parts.emplace_back(graph.input(input));
  }
  return graph.guess(op, std::move(parts), {{"axis", axis}});
}

std::string stacked(KernelGraph& graph, Op op) {
  Lengths part = graph.shape(0);
  const int64_t axis = std::ranges::mismatch(part, graph.result_shape()).in1 - part.begin();
  part.insert(part.begin() + axis, 1);
  Json::array_t parts;
  for (std::size_t input = 0; input < graph.input_count(); ++input)
    parts.emplace_back(graph.add_input(part, graph.result_dtype()));
  return graph.guess(op, std::move(parts), {{"axis", axis}});
}

std::string reduced(KernelGraph& graph, Op op) {
  const Lengths axes = lost_axes(graph.shape(0), graph.result_shape());
  if (axes.empty()) return broadcast(graph, "broadcast_to");
  return graph.guess(op, {graph.input(0)}, {{"axes", axes}});
}

std::string softmax(KernelGraph& graph, Op op) { return graph.guess(op, {graph.input(0)}, {{"axis", -1}}); }

std::string masked_softmax(KernelGraph& graph, Op op) {
  const std::string scaled = graph.add("mul", {graph.input(0), any_number});
  return graph.guess(op, {graph.add("where", {graph.input(1, DType::boolean), 0, scaled})}, {{"axis", -1}});
}

/// The inputs from `first` on are the weight and the bias, whose rank gives the axes.
std::string normalized(KernelGraph& graph, Op op, const std::string& x, std::size_t first) {
  Json::array_t in = {x};
  Lengths axes = {-1};
  for (std::size_t input = first; input < graph.input_count() && in.size() < 3; ++input) {
    if (!is_float(graph.dtype(input))) continue;  // LayerNormV4's normalized shape
    in.emplace_back(graph.input(input));
    const Lengths& weight = graph.shape(input);
    const auto ones = std::ranges::find_if(weight, [](int64_t length) { return length > 1; }) - weight.begin();
    axes.resize(static_cast<std::size_t>(std::max<int64_t>(std::ssize(weight) - ones, 1)));
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  }
  if (in.size() == 1) return graph.guess(op, std::move(in), {{"axes", axes}});
  return graph.add(op, std::move(in), {{"axes", axes}});
}

std::string norm(KernelGraph& graph, Op op) { return normalized(graph, op, graph.input(0), 1); }

std::string add_norm(KernelGraph& graph, Op op) {
  const std::string sum = binary(graph, "add");
  graph.store(sum);
  return normalized(graph, op, sum, 2);
}

std::string tanh_gelu(KernelGraph& graph, Op op) {
  return graph.guess(op, {graph.input(0)}, {{"approximate", "tanh"}});
}

std::string fast_gelu(KernelGraph& graph, Op op) {
  const std::string x = graph.input(0);
  return graph.add("mul", {x, graph.add(op, {graph.add("mul", {x, 1.702})})});
}

/// One half of the input gates the other. A second output, as GeGluV2 has, keeps the gate for the backward pass.
std::string gated(KernelGraph& graph, Op op) {
  const Lengths& from = graph.shape(0);
  const Lengths& to = graph.result_shape();
  require(from.size() == to.size() && from != to);
  const std::string x = graph.input(0);
  Lengths starts(to.size(), 0);
  const std::string half = graph.add("slice", {x}, {{"starts", starts}, {"ends", to}});
  const std::string gate = op == "gelu" ? graph.guess(op, {half}, {{"approximate", "tanh"}}) : graph.add(op, {half});
  if (graph.output_count() > 1) graph.store(gate);
  std::ranges::transform(from, to, starts.begin(), std::minus());
  return graph.add("mul", {gate, graph.add("slice", {x}, {{"starts", starts}, {"ends", from}})});
}

struct Recipe {
  /// Separated by spaces, and without the endings that `is_form_of` allows.
  std::string_view types;
  std::string (*build)(KernelGraph&, Op);
  Op op;
};

constexpr auto table = std::to_array<Recipe>({
    {"Add Adds", binary, "add"},
    {"Sub Subs", binary, "sub"},
    {"Mul Muls", binary, "mul"},
    {"Div Divs RealDiv", binary, "div"},
    {"Maximum", binary, "maximum"},
    {"Minimum", binary, "minimum"},
    {"AddN", sum_of_all, "add"},
    {"Axpy", scaled_add, "add"},
    {"ClipByValue", clip, "minimum"},
    {"Square", square, "mul"},
    {"Pow Pows Power", power, "pow"},
    {"Neg", unary, "neg"},
    {"Abs", unary, "abs"},
    {"Exp", unary, "exp"},
    {"Log", unary, "log"},
    {"Erf", unary, "erf"},
    {"Sqrt", unary, "sqrt"},
    {"Rsqrt", unary, "rsqrt"},
    {"Reciprocal Inv", unary, "reciprocal"},
    {"Relu", unary, "relu"},
    {"Sigmoid", unary, "sigmoid"},
    {"Tanh", unary, "tanh"},
    {"Swish Silu", unary, "silu"},
    {"Gelu", tanh_gelu, "gelu"},
    {"FastGelu", fast_gelu, "sigmoid"},
    {"SwiGlu", gated, "silu"},
    {"GeGlu", gated, "gelu"},
    {"Equal", comparison, "equal"},
    {"NotEqual", comparison, "not_equal"},
    {"Less", comparison, "less"},
    {"LessEqual", comparison, "less_equal"},
    {"Greater", comparison, "greater"},
    {"GreaterEqual", comparison, "greater_equal"},
    {"LogicalNot", logical_not, "equal"},
    {"LogicalAnd", logical_and, "where"},
    {"LogicalOr", logical_or, "where"},
    {"Select", choice, "where"},
    {"MaskedFill", masked_fill, "where"},
    {"Cast TensorMove Identity", conversion, "cast"},
    {"BroadcastTo Expand", broadcast, "broadcast_to"},
    {"ZerosLike OnesLike Fill Fills", filled, "broadcast_to"},
    {"Pad", padded, "constant"},
    {"MirrorPad", padded, "reflect"},
    {"Slice StridedSlice", sliced, "slice"},
    {"Transpose", permuted, "permute"},
    {"Concat", concatenated, "concat"},
    {"Pack", stacked, "concat"},
    {"ReduceSum", reduced, "reduce_sum"},
    {"ReduceMean", reduced, "reduce_mean"},
    {"ReduceMax", reduced, "reduce_max"},
    {"ReduceMin", reduced, "reduce_min"},
    {"Softmax", softmax, "softmax"},
    {"ScaledMaskedSoftmax", masked_softmax, "softmax"},
    {"LayerNorm", norm, "layer_norm"},
    {"RmsNorm", norm, "rms_norm"},
    {"AddLayerNorm InplaceAddLayerNorm", add_norm, "layer_norm"},
    {"AddRmsNorm InplaceAddRmsNorm", add_norm, "rms_norm"},
});

/// As "concatv2d" is of "concat". V2 marks a version, and D a form that takes attributes in place of small tensors.
bool is_form_of(std::string_view type, std::string_view base) {
  if (!type.starts_with(base)) return false;
  std::string_view ending = type.substr(base.size());
  if (ending.ends_with('d')) ending.remove_suffix(1);
  return ending.empty() || (ending.size() == 2 && ending[0] == 'v' && ending[1] >= '1' && ending[1] <= '9');
}

}  // namespace recipes
}  // namespace

Json kernel_experiment(const KernelSignature& kernel, std::vector<std::string>& guessed, bool copies_result) {
  const std::string type = lower_case(kernel.type);
  const auto matches = [&](std::string_view base) { return recipes::is_form_of(type, lower_case(base)); };
  for (const recipes::Recipe& recipe : recipes::table) {
    if (std::ranges::none_of(split(recipe.types, " "), matches)) continue;
    KernelGraph graph(kernel, guessed);
    graph.result_shape();  // refuses a result that is absent, empty or huge
    const std::string result = recipe.build(graph, recipe.op);
    graph.store(copies_result ? graph.add("cast", {result}, {{"dtype", to_string(graph.result_dtype())}}) : result);
    return graph.experiment();
  }
  if (type.find("matmul") != std::string::npos || type.starts_with("conv"))
    throw Error("", "not timed: matrix products and convolutions run on the cube unit");
  throw Error("", "no graph of our operators is known for this type");
}

}  // namespace tilelab::internal
