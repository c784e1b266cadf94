// The nodes behind a `Function`. Lowering keeps the same nodes, down to the kernels.
#pragma once

#include <set>
#include <tilelab/function.hpp>

namespace tilelab::internal {

struct Node {
  /// The node's place in `Graph::nodes`.
  int id = 0;
  /// In a flat graph a part is named after its op, as "y.max", and the last part has the op's own name.
  std::string name;
  bool named_by_user = false;
  std::string where;

  /// Null for an input, which has the three fields below it instead.
  std::shared_ptr<const Operator> op;
  DimList shape;
  DType dtype = DType::fp32;
  InputOptions options;

  std::vector<int> inputs;
  std::optional<Scalar> number;
  std::optional<int> number_at;
  Attributes attributes;
  Schedule schedule;
  std::map<std::string, Schedule> part_schedules;

  /// Binding sets the next three fields: as soon as the node is added, unless it depends on a symbol.
  bool is_bound = false;
  std::vector<TensorType> input_types;
  TensorType type;
  /// Null for an input.
  std::shared_ptr<const Operation> operation;

  /// In a flat graph, the node of the user's graph that this node comes from.
  int owner = 0;
  /// The decomposed op that this node is a part of, if the op has a reference. The op's `id` is its last part's.
  std::shared_ptr<const Node> part_of;

  /// A view that must not share its input's storage.
  bool needs_storage = false;
  /// Why the op must end a kernel, whoever reads it.
  std::string why_apart;
  /// Marks a part that lays out a product's operands or result. The product's tile and cores don't apply to such a
  /// part.
  bool serves_product = false;
  /// The neighbouring ops that were folded into this op.
  std::vector<std::shared_ptr<const Node>> folded;

  const std::string& place() const { return where.empty() ? name : where; }
  std::set<std::string> symbols() const;
  /// The call of its operator, given `input_types`.
  Call call(const Bindings& bindings) const;
  /// Substitutes the symbols and infers the type, given `input_types`. An `Error` is keyed by the node's place.
  void bind(const Bindings& bindings);

  /// What the op's tiles cover: its result, or a reduction's input.
  const TensorType& space_type() const {
    if (operation->product) return operation->product->space;
    return operation->reduction ? input_types[operation->reduction->input] : type;
  }
  const Shape& space() const { return space_type().shape(); }
  bool stores() const { return operation->reduction && operation->reduction->stores; }
  AxisSet reduced() const { return operation->reduction ? operation->reduction->axes : AxisSet(); }
  /// How the result follows a tile of the space.
  IndexMap result_map() const;
  /// How the part of the space that the op must cover follows a box of its result.
  IndexMap space_map() const { return result_map().inverse(space().rank()); }
  /// How an input follows a tile of the space. The operation must have its `access`.
  IndexMap input_map(std::size_t input) const;
  /// Whether the result can share the storage of its input.
  bool can_alias() const;
};

/// Nodes come after their inputs, so every pass is one loop.
struct Graph {
  std::string name;
  std::vector<Node> nodes;
  std::set<std::string> input_names;
  std::set<std::string> output_names;
  std::vector<std::pair<std::string, int>> outputs;
  /// By operator, the last node that was bound without an attribute or a number.
  std::map<const Operator*, int> plain_nodes;

  /// Returns the node's id.
  int add(Node node) {
    node.id = static_cast<int>(nodes.size());
    return nodes.emplace_back(std::move(node)).id;
  }
};

/// Bound copies of `wanted` and of all that they depend on, by id.
std::map<int, Node> bind_graph(const Graph& graph, const std::vector<int>& wanted, const Bindings& bindings);

/// The graph with its symbols bound, its unused ops dropped, and each decomposed op replaced by its parts. Ops for
/// which `may_fold` holds are first folded into their neighbours, where an operator offers a fold.
std::shared_ptr<Graph> flatten_graph(const Graph& graph, const Bindings& symbols,
                                     const std::function<bool(const Node&)>& may_fold = {});

/// Gives each output of a flat graph a whole storage, shared with no input and no other output.
void separate_outputs(Graph& graph);

}  // namespace tilelab::internal
