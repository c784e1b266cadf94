// Works out the shapes of a model's tensors where the file leaves them open.
#include <numeric>
#include <set>

#include "onnx/model.hpp"

namespace tilelab::internal::model {
namespace {

Integers all_axes(std::size_t rank) {
  Integers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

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

/// What a -1 stands for, if that is one integer or one symbol.
Element quotient(Volume whole, const Volume& part) {
  for (const Element& symbol : part.symbols) {
    if (symbol == Element() || !whole.symbols.contains(symbol)) return {};
    whole.symbols.erase(whole.symbols.find(symbol));
  }
  if (part.factor <= 0 || whole.factor % part.factor != 0) return {};
  if (whole.symbols.empty()) return whole.factor / part.factor;
  return whole.symbols.size() == 1 && whole.factor == part.factor ? *whole.symbols.begin() : Element();
}

}  // namespace

Integers pad_amounts(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  const auto listed = node.list(node.attributes.contains("paddings") ? "paddings" : "pads", 1);
  if (!listed) decline("the amounts are missing");
  const Integers given = integers(*listed);
  const Integers axes = node.has_input(3) ? distinct_axes(integers(node.data(3, "axes")), rank) : all_axes(rank);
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

Integers reduced_axes(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  const Integers axes = integers(node.list("axes", 1).value_or(Elements{}));
  return axes.empty() && node.integer("noop_with_empty_axes", 0) == 0 ? all_axes(rank) : distinct_axes(axes, rank);
}

Integers permutation(const Node& node) {
  const std::size_t rank = node.shape(0).size();
  Integers axes = all_axes(rank);
  std::ranges::reverse(axes);
  if (node.attributes.contains("perm")) axes = distinct_axes(node.attributes.at("perm").integers, rank);
  if (axes.size() != rank) decline("perm does not list every axis");
  return axes;
}

std::optional<TensorInfo> own_inference(const Node& node) {
  static const std::set<std::string> newer_and_shape_keeping = {"Gelu", "Mish", "Swish", "GroupNormalization"};
  if (node.op_type == "Pad") return TensorInfo{node.input(0).type, padded(node)};
  if (node.op_type == "Reshape") return TensorInfo{node.input(0).type, reshaped(node)};
  if (node.op_type.starts_with("Reduce")) return TensorInfo{node.input(0).type, reduced(node)};
  if (newer_and_shape_keeping.contains(node.op_type)) return TensorInfo{node.input(0).type, node.shape(0)};
  return std::nullopt;
}

}  // namespace tilelab::internal::model
