// Substitutes symbols, asks each operator for its `Operation`, and derives a bound node's index maps.
#include <fmt/core.h>

#include "graph/graph.hpp"
#include "support/locate.hpp"
#include "tensor/storage.hpp"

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
         is_per_axis(access.scale) && is_per_axis(access.divisor) && is_per_axis(access.overlap) &&
         std::ranges::count(access.scale, 0) == 0 &&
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
  const auto is_input = [&](int input) { return input >= 0 && input < std::ssize(call.inputs()); };
  const bool stores = reduction && reduction->stores;
  require(!reduction || reduction->input == 0 || (stores && is_input(reduction->input)),
          "a reduction covers the first input, or with `stores` another");
  require(!stores || (reduction->combine && !reduction->merge && !reduction->lanewise && !reduction->adds),
          "a reduction that `stores` has `combine`, and no `merge`");
  require(!operation.in_place || (stores && operation.result.shape() == call.input().shape() &&
                                  operation.result.dtype() == call.input().dtype()),
          "an op `in_place` is a reduction that `stores`, with its first input's shape and dtype");
  const auto is_whole = [&](int input) {
    return is_input(input) && (std::ssize(operation.access) <= input || !operation.access[input].one_box);
  };
  require((!operation.in_place || is_whole(0)) && (!operation.indices || is_whole(operation.indices->input)),
          "indices, and what is changed in place, are inputs whose `Access` isn't `one_box`");
  if (const std::optional<Product>& product = operation.product) {
    require(reduction && product->tile && product->begin && product->step && product->finish &&
                product->extents.rank() == 3 && operation.access.size() == call.inputs().size() &&
                has_reduced_shape(operation.result.shape(), product->space.shape(), reduction->axes),
            "a `product` needs all its fields, `access`, and a `reduction` from its space to the result");
  } else if (reduction && !stores) {
    require(reduction->begin && reduction->combine && reduction->finish, "it needs `begin`, `combine` and `finish`");
    require(!reduction->lanewise || reduction->merge, "a `lanewise` reduction needs `merge`");
    require(!reduction->lanewise || operation.indexed_axes.none(), "a `lanewise` reduction has no `indexed_axes`");
    require(reduction->accumulator.size() == 1 || (!reduction->accumulator.empty() && !reduction->adds),
            "it needs an `accumulator`, and with `adds` only one");
    require(has_reduced_shape(operation.result.shape(), call.input().shape(), reduction->axes),
            "its result must have the input's shape, with the reduced axes left out or 1 long");
  }
  const int rank = operation.product ? operation.product->space.rank()
                   : reduction       ? call.input(reduction->input).rank()
                                     : operation.result.rank();
  require((operation.indexed_axes >> rank).none(), "`indexed_axes` are axes of the tile");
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

Call Node::call(const Bindings& bindings) const {
  return {*op, input_types, number, bind_attributes(attributes, bindings), number_at};
}

void Node::bind(const Bindings& bindings) {
  type = under_key(place(), [&] {
    if (!op) return bind_input(*this, bindings);
    const Call bound = call(bindings);
    operation = std::make_shared<const Operation>(in_operator([&] { return op->bind(bound); }));
    check_definition(*operation, bound, op->name);
    return operation->result;
  });
  is_bound = true;
}

IndexMap Node::result_map() const {
  if (type.rank() == space().rank()) return IndexMap::identity(type.rank(), reduced() | operation->whole_axes);
  IndexMap kept;
  for (int axis = 0; axis < space().rank(); ++axis) {
    if (!reduced()[axis]) kept.push_back({.follows = axis, .exact = true});
  }
  return kept;
}

IndexMap Node::input_map(std::size_t input) const {
  IndexMap map = operation->access[input];
  for (int axis = 0; axis < map.rank(); ++axis) {
    const auto [follows, shift, scale, divisor, overlap, exact] = map.on(axis);
    const int64_t extent = follows == IndexMap::fixed ? 1 : space()[follows];
    map.exact[axis] = input_types[input].shape()[axis] == extent && shift == 0 && scale == divisor && overlap == 0;
  }
  return map;
}

bool Node::can_alias() const {
  return operation && operation->is_view && !needs_storage && !operation->slack_value &&
         same_storage_order(input_types[0], type);
}

std::map<int, Node> bind_graph(const Graph& graph, const std::vector<int>& wanted, const Bindings& bindings) {
  std::map<int, Node> bound;
  for (std::vector<int> open = wanted; !open.empty();) {
    const Node& node = graph.nodes[open.back()];
    open.pop_back();
    if (bound.try_emplace(node.id, node).second) open.insert(open.end(), node.inputs.begin(), node.inputs.end());
  }
  for (auto& [id, node] : bound) {
    if (node.is_bound) continue;
    node.input_types.clear();
    for (const int input : node.inputs) node.input_types.push_back(bound[input].type);
    node.bind(bindings);
  }
  return bound;
}

}  // namespace tilelab::internal
