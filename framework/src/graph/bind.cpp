// Substitutes symbols, and asks each operator for its `Operation`.
#include <fmt/core.h>

#include "graph/graph.hpp"
#include "support/locate.hpp"

namespace tilelab::internal {
namespace {

Shape bind_shape(std::string_view key, const DimList& shape, const Bindings& bindings) {
  return under_key(key, [&] { return Shape(shape.bind(bindings)); });
}

TensorType bind_input(const Node& node, const Bindings& bindings) {
  std::optional<Shape> padded;
  if (node.options.padded_shape) padded = bind_shape("padded_shape", *node.options.padded_shape, bindings);
  return {bind_shape("shape", node.shape, bindings), node.dtype, node.options.layout, padded};
}

Attributes bind_attributes(Attributes attributes, const Bindings& bindings) {
  for (auto& [name, attribute] : attributes) {
    auto* list = std::get_if<DimList>(&attribute);
    if (list == nullptr) continue;
    const std::vector<int64_t> values = under_key(name, [&] { return list->bind(bindings); });
    list->entries.assign(values.begin(), values.end());
  }
  return attributes;
}

bool fits(const Access& access, const TensorType& input, int space_rank) {
  const auto known = [&](int64_t axis) { return axis >= Access::fixed && axis < space_rank; };
  const auto is_per_axis = [&](const Dims& dims) { return dims.rank() == 0 || dims.rank() == input.rank(); };
  return access.axes.rank() == input.rank() && std::ranges::all_of(access.axes, known) && is_per_axis(access.shift) &&
         is_per_axis(access.scale) && is_per_axis(access.divisor) && std::ranges::count(access.scale, 0) == 0 &&
         std::ranges::all_of(access.divisor, [](int64_t divisor) { return divisor > 0; });
}

bool has_reduced_shape(const Shape& result, const Shape& input, AxisSet axes) {
  Shape kept;
  Shape dropped;
  for (int axis = 0; axis < input.rank(); ++axis) {
    kept.push_back(axes[axis] ? 1 : input[axis]);
    if (!axes[axis]) dropped.push_back(input[axis]);
  }
  return (axes >> input.rank()).none() && (result == kept || result == dropped);
}

/// The passes trust an `Operation`, so a plugin's slips are caught here.
void check_definition(const Operation& operation, const Call& call, const std::string& name) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw Error("", fmt::format("operator {} is defined wrongly: {}.", name, rule));
  };
  const auto& reduction = operation.reduction;
  if (operation.decomposition)
    return require(!operation.expand && !reduction, "a `decomposition` stands in place of `expand` and `reduction`");
  if (operation.fused_form) check_definition(*operation.fused_form, call, name);
  require((operation.whole_axes >> operation.result.rank()).none() && (!reduction || operation.whole_axes.none()),
          "`whole_axes` are axes of the result of `expand`");
  require(static_cast<bool>(operation.reference), "it needs a `reference`");
  require(static_cast<bool>(operation.expand) != reduction.has_value(), "it needs one of `expand` and `reduction`");
  if (reduction) {
    require(reduction->begin && reduction->combine && reduction->finish, "it needs `begin`, `combine` and `finish`");
    require(!reduction->lanewise || reduction->merge, "a `lanewise` reduction needs `merge`");
    require(has_reduced_shape(operation.result.shape(), call.input().shape(), reduction->axes),
            "its result must have the input's shape, with the reduced axes left out or 1 long");
  }
  const int rank = reduction ? call.input().rank() : operation.result.rank();
  require(operation.cuts.empty() || std::ssize(operation.cuts) == rank, "`cuts` needs one entry an axis");
  require(!operation.cuts_within || std::ssize(operation.cuts) == rank, "`cuts_within` needs `cuts`");
  require(operation.access.empty() || operation.access.size() == call.inputs().size(),
          "`access` needs one entry a tensor input");
  for (std::size_t input = 0; input < operation.access.size(); ++input) {
    require(fits(operation.access[input], call.inputs()[input], rank),
            "an `Access` needs an axis of the tile, or `fixed`, for each axis of its input");
  }
  require(!operation.is_view || (volume(operation.result.shape()) == volume(call.input().shape()) &&
                                 operation.result.dtype() == call.input().dtype()),
          "a view keeps the dtype and the number of elements");
}

}  // namespace

std::set<std::string> Node::symbols() const {
  std::set<std::string> found;
  const auto collect = [&](const DimList& list) {
    for (const Dim& entry : list.entries) {
      if (entry.symbol() != nullptr) found.insert(*entry.symbol());
    }
  };
  collect(shape);
  if (options.padded_shape) collect(*options.padded_shape);
  for (const auto& entry : attributes) {
    if (const auto* list = std::get_if<DimList>(&entry.second)) collect(*list);
  }
  return found;
}

BoundNode bind_node(const Node& node, std::vector<TensorType> inputs, const Bindings& bindings) {
  return under_key(node.place(), [&]() -> BoundNode {
    if (!node.op) return {bind_input(node, bindings), nullptr};
    const Call call(*node.op, std::move(inputs), node.number, bind_attributes(node.attributes, bindings),
                    node.number_at);
    auto operation = std::make_shared<const Operation>(in_operator([&] { return node.op->bind(call); }));
    check_definition(*operation, call, node.op->name);
    return {operation->result, operation};
  });
}

std::vector<std::optional<BoundNode>> bind_graph(const Graph& graph, const std::vector<int>& wanted,
                                                 const Bindings& bindings) {
  std::vector<bool> needed(graph.nodes.size());
  for (const int node : wanted) needed[node] = true;
  for (auto node = std::ssize(graph.nodes) - 1; node >= 0; --node) {
    if (!needed[node]) continue;
    for (const int input : graph.nodes[node].inputs) needed[input] = true;
  }

  std::vector<std::optional<BoundNode>> bound(graph.nodes.size());
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    if (!needed[index]) continue;
    const Node& node = graph.nodes[index];
    std::vector<TensorType> inputs;
    for (const int input : node.inputs) inputs.push_back(bound[input]->type);
    bound[index] = node.bound ? *node.bound : bind_node(node, std::move(inputs), bindings);
  }
  return bound;
}

}  // namespace tilelab::internal
