// Works out the shapes of a model's tensors where the file leaves them open.
#include "onnx/shapes.hpp"

#include <set>

#include "support/text.hpp"

namespace tilelab::internal::model {
namespace {

Integers distinct_axes(Integers axes, std::size_t rank) {
  for (int64_t& axis : axes) axis = static_cast<int64_t>(axis_index(axis, rank));
  if (std::set(axes.begin(), axes.end()).size() != axes.size()) decline("an axis is listed twice");
  return axes;
}

Elements padded(const Node& node) {
  Elements shape = node.shape(0);
  const Integers amounts = pad_amounts(node);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t growth = checked_add(amounts[axis], amounts[axis + shape.size()]);
    if (growth == 0) continue;
    const auto* fixed = std::get_if<int64_t>(&shape[axis]);
    const int64_t length = fixed != nullptr ? checked_add(*fixed, growth) : -1;
    shape[axis] = length >= 0 ? Element(length) : Element();
  }
  return shape;
}

Elements reduced(const Node& node) {
  const Integers axes = reduced_axes(node);
  Elements shape;
  for (int64_t axis = 0; axis < std::ssize(node.shape(0)); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      shape.push_back(node.shape(0)[axis]);
    } else if (node.integer("keepdims", 1) != 0) {
      shape.emplace_back(int64_t{1});
    }
  }
  return shape;
}

/// A product of lengths.
struct Volume {
  int64_t factor = 1;
  std::multiset<Element> symbols{};

  explicit Volume(const Elements& shape) {
    for (const Element& length : shape) {
      if (const auto* fixed = std::get_if<int64_t>(&length)) {
        factor = checked_multiply(factor, *fixed);
      } else {
        symbols.insert(length);
      }
    }
  }
};

/// The length that a -1 in a shape stands for, if that length is one integer or one symbol.
Element quotient(Volume whole, const Volume& part) {
  for (const Element& symbol : part.symbols) {
    if (symbol == Element() || !whole.symbols.contains(symbol)) return {};
    whole.symbols.erase(whole.symbols.find(symbol));
  }
  if (part.factor <= 0 || whole.factor % part.factor != 0) return {};
  if (whole.symbols.empty()) return whole.factor / part.factor;
  return whole.symbols.size() == 1 && whole.factor == part.factor ? *whole.symbols.begin() : Element();
}

Elements reshaped(const Node& node) {
  Elements shape = reshape_target(node);
  if (const auto open = std::ranges::find(shape, Element(int64_t{-1})); open != shape.end()) {
    *open = int64_t{1};
    *open = node.input(0).shape ? quotient(Volume(node.shape(0)), Volume(shape)) : Element();
  }
  for (const Element& length : shape) {
    const auto* fixed = std::get_if<int64_t>(&length);
    if (std::holds_alternative<double>(length) || (fixed != nullptr && *fixed < 0)) decline("invalid target shape");
  }
  return shape;
}

Elements squeezed(const Node& node) {
  const Elements& before = node.shape(0);
  const Integers axes = distinct_axes(integers(node.list("axes", 1).value_or(Elements{})), before.size());
  if (axes.empty()) integers(before);  // throws for an open length, which might be 1
  Elements shape;
  for (int64_t axis = 0; axis < std::ssize(before); ++axis) {
    if (axes.empty() ? before[axis] != Element(int64_t{1}) : std::ranges::count(axes, axis) == 0)
      shape.push_back(before[axis]);
  }
  return shape;
}

Elements sliced(const Node& node) {
  Elements shape = node.shape(0);
  for (const SlicedAxis& slice : sliced_axes(node)) {
    Element& length = shape[slice.axis];
    const auto* end = std::get_if<int64_t>(&slice.end);
    if (slice.start == Element(int64_t{0}) && slice.step == 1 &&
        (slice.end == length || (end != nullptr && *end >= INT32_MAX && !is_fixed(length))))
      continue;
    const bool is_known = is_fixed(length) && is_fixed(slice.start) && is_fixed(slice.end);
    length = is_known ? Element(slice.within(std::get<int64_t>(length)).second) : Element();
  }
  return shape;
}

Elements unchanged(const Node& node) { return node.shape(0); }
Elements of_both(const Node& node) { return broadcast_lengths(node.shape(0), node.shape(1)); }

/// The queries' shape, with the values' head size. With three axes, the last axis holds all the heads.
Elements attended(const Node& node) {
  Elements shape = node.shape(0);
  if (shape.empty() || node.shape(2).size() != shape.size()) decline("the ranks differ");
  const int64_t heads = node.integer("kv_num_heads", 1);
  shape.back() = node.shape(2).back();
  if (shape.size() == 3 && heads > 0)
    shape.back() = checked_multiply(integers({shape.back()})[0] / heads, node.integer("q_num_heads", 1));
  return shape;
}

/// The library gets some results' types wrong, or doesn't know them, in newer opsets.
int64_t result_type(const Node& node) {
  const int64_t asked = node.integer("output_dtype", 0);
  if (asked != 0) return asked;
  if (node.op_type == "Cast") return node.integer("to", 0);
  if (node.op_type == "QuantizeLinear") return node.has_input(2) ? node.input(2).type : int64_t{uint8_code};
  const bool follows_second =
      node.op_type == "DequantizeLinear" || node.op_type == "CastLike" || node.op_type == "RMSNormalization";
  return node.input(follows_second ? 1 : 0).type;
}

std::vector<TensorInfo> split_results(const Node& node) {
  std::vector<TensorInfo> results;
  for (const int64_t size : split_sizes(node)) {
    Elements shape = node.shape(0);
    shape[node.axis(0)] = size;
    results.push_back({node.input(0).type, shape});
  }
  return results;
}

}  // namespace

Elements expanded(const Node& node) { return broadcast_lengths(node.shape(0), node.data(1, "shape")); }

Integers pad_amounts(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  const auto listed = node.list(node.attributes.contains("paddings") ? "paddings" : "pads", 1);
  if (!listed) decline("the amounts are missing");
  const Integers given = integers(*listed);
  const Integers axes = node.has_input(3) ? distinct_axes(integers(node.data(3, "axes")), rank) : axes_from(0, rank);
  if (given.size() != 2 * axes.size()) decline("there are not two amounts for each axis");
  Integers amounts(2 * rank);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    amounts[axes[index]] = given[index];
    amounts[axes[index] + rank] = given[index + axes.size()];
  }
  return amounts;
}

Elements reshape_target(const Node& node) {
  auto target = node.list("shape", 1);
  if (!target) decline("the target shape is missing");
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    if ((*target)[axis] != Element(int64_t{0}) || node.integer("allowzero", 0) != 0) continue;
    (*target)[axis] = node.shape(0)[axis_index(static_cast<int64_t>(axis), node.shape(0).size())];
  }
  return *target;
}

Integers reduced_axes(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  const Integers axes = integers(node.list("axes", 1).value_or(Elements{}));
  return axes.empty() && node.integer("noop_with_empty_axes", 0) == 0 ? axes_from(0, rank) : distinct_axes(axes, rank);
}

Integers permutation(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  Integers axes = axes_from(0, rank);
  std::ranges::reverse(axes);
  if (node.attributes.contains("perm")) axes = distinct_axes(node.attributes.at("perm").integers, rank);
  if (axes.size() != rank) decline("perm does not list every axis");
  return axes;
}

Integers split_sizes(const Node& node) {
  const int64_t parts = std::ssize(node.output_names);
  if (const auto given = node.list("split", 1)) {
    Integers sizes = integers(*given);
    if (std::ssize(sizes) != parts || std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
      decline("the sizes don't suit its outputs");
    return sizes;
  }
  const int64_t length = integers({node.shape(0)[node.axis(0)]}).front();
  Integers sizes;
  for (int64_t left = length; std::ssize(sizes) < parts; left -= sizes.back())
    sizes.push_back(std::min(left, length / parts + (length % parts != 0 ? 1 : 0)));
  return sizes;
}

Elements broadcast_lengths(Elements left, Elements right) {
  if (left.size() < right.size()) std::swap(left, right);
  const Element one = int64_t{1};
  for (std::size_t axis = 0; axis < right.size(); ++axis) {
    Element& length = left[axis + left.size() - right.size()];
    const auto* fixed = std::get_if<int64_t>(&right[axis]);
    if (std::holds_alternative<double>(right[axis]) || (fixed != nullptr && *fixed < 0)) decline("invalid shape");
    if (right[axis] == one || right[axis] == length) continue;
    if (length == one || (fixed != nullptr && !is_fixed(length))) {
      length = right[axis];
    } else if (fixed != nullptr) {
      decline("the shapes don't broadcast");
    } else if (!is_fixed(length)) {
      length = Element();
    }
  }
  return left;
}

std::pair<int64_t, int64_t> SlicedAxis::within(int64_t length) const {
  if (length == 0) return {0, 0};
  const Integers ends = integers({start, end});
  const int64_t last = step > 0 ? length : length - 1;
  const int64_t from = std::clamp<int64_t>(ends[0] < 0 ? ends[0] + length : ends[0], 0, last);
  const int64_t to = std::clamp<int64_t>(ends[1] < 0 ? ends[1] + length : ends[1], step > 0 ? 0 : -1, last);
  const int64_t distance = step > 0 ? to - from : from - to;
  return {from, distance <= 0 ? 0 : (distance - 1) / std::abs(std::clamp(step, -length, length)) + 1};
}

std::vector<SlicedAxis> sliced_axes(const Node& node) {
  const Elements starts = node.list("starts", 1).value_or(Elements{});
  const Elements ends = node.list("ends", 2).value_or(Elements{});
  const Integers axes = distinct_axes(integers(node.list("axes", 3).value_or(elements(axes_from(0, starts.size())))),
                                      node.shape(0).size());
  const Integers steps = integers(node.list("steps", 4).value_or(elements(Integers(starts.size(), 1))));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    decline("the lists differ in length");
  std::vector<SlicedAxis> slices;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    if (steps[index] == 0) decline("a step of 0");
    slices.push_back({static_cast<std::size_t>(axes[index]), starts[index], ends[index], steps[index]});
  }
  return slices;
}

std::vector<TensorInfo> own_inference(const Node& node) {
  struct ShapeRule {
    /// Separated by spaces.
    std::string_view op_types;
    Elements (*shape)(const Node&);
  };
  constexpr auto shape_rules = std::to_array<ShapeRule>({
      // The library lacks these ops, or the inputs and attributes that they gained after opset 17.
      {"Pad", padded},
      {"Resize", resized},
      {"Attention", attended},
      {"BitwiseAnd BitwiseOr BitwiseXor", of_both},
      {"BitwiseNot Cast CastLike CumProd DequantizeLinear Gelu GroupNormalization Mish QuantizeLinear", unchanged},
      {"RMSNormalization RotaryEmbedding Swish TensorScatter", unchanged},
      // The library takes no amounts that hold an open dimension, and no Squeeze without axes.
      {"Reshape", reshaped},
      {"Expand", expanded},
      {"Slice", sliced},
      {"Squeeze", squeezed},
      // The library miscounts windows under `ceil_mode`, and lengths under `auto_pad`.
      {"AveragePool LpPool MaxPool", pooled},
      {"ConvTranspose", transposed_convolution},
  });
  if (node.op_type == "Split") return split_results(node);
  if (node.op_type.starts_with("Reduce")) return {{node.input(0).type, reduced(node)}};
  const auto* rule = std::ranges::find_if(shape_rules, [&](const ShapeRule& one) {
    return std::ranges::count(split(one.op_types, " "), node.op_type) > 0;
  });
  if (rule == shape_rules.end()) return {};
  const Elements shape = rule->shape(node);
  if (node.op_type == "MaxPool") return {{result_type(node), shape}, {int64_code, shape}};
  return {{result_type(node), shape}};
}

}  // namespace tilelab::internal::model
