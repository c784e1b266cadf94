// Binds a graph, and inlines its decompositions.
#include <fmt/core.h>

#include <algorithm>

#include "graph/folding.hpp"
#include "graph/in_place.hpp"
#include "support/locate.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr int deepest_decomposition = 8;

/// Once parts have schedules of their own, the op's schedule applies only to the last part.
void schedule_parts(const Node& op, std::span<Node> parts) {
  std::vector<std::string> names;
  parts.back().schedule = op.schedule;
  for (Node& part : parts.first(parts.size() - 1)) {
    part.schedule = {.fuse = op.schedule.fuse};
    names.push_back(part.name.substr(op.name.size() + 1));
  }
  for (const auto& [name, schedule] : op.part_schedules) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw Error(op.place() + ".schedule.parts", unknown("part", name, names));
    Schedule& own = parts[found - names.begin()].schedule;
    own = schedule.over(own);
  }
}

/// The last part stores its result as the op promised.
void stand_for(const Node& op, Node& part) {
  auto operation = std::make_shared<Operation>(*part.operation);
  if (part.type != op.type) operation->fused_form = nullptr;
  operation->result = part.type = op.type;
  if (!op.operation->warning.empty()) operation->warning = op.operation->warning;
  part.operation = operation;
  part.name = op.name;
}

/// If one of the parts is a product, the op's schedule applies only to the product.
void share_out(const Node& op, std::span<Node> parts) {
  const auto product =
      std::ranges::find_if(parts, [](const Node& part) { return part.operation->product.has_value(); });
  (product != parts.end() ? *product : parts.back()).folded = op.folded;
  for (Node& part : product != parts.end() ? parts : std::span<Node>()) {
    part.serves_product = &part != &*product;
    if (part.serves_product) part.schedule = {.fuse = op.schedule.fuse};
  }
}

int add_in_place(Graph& flat, Node op, bool overwrites) {
  if (volume(op.space()) == 0) return flat.add(copy_of_input(op));
  if (!overwrites) {
    Node copy = copy_of_input(op);
    copy.name += ".copy";
    copy.why_apart = "an update needs all of it in place, and may not overwrite the original";
    op.input_types[0] = op.type;
    op.inputs[0] = flat.add(std::move(copy));
  }
  return flat.add(std::move(op));
}

/// Adds an op whose inputs are in `flat`, or else its parts. Returns the id of its result.
int add_flat(Graph& flat, Node op, int depth, bool overwrites = false) {
  if (op.operation && op.stores()) op.why_apart = "it is stored piece by piece as it is made";
  if (op.operation && op.operation->product) op.why_apart = "the cube cores hand it over only there";
  if (op.operation && op.operation->in_place) return add_in_place(flat, std::move(op), overwrites);
  if (!op.operation || !op.operation->decomposition || volume(op.type.shape()) == 0) return flat.add(std::move(op));
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds)
      throw Error(op.where, fmt::format("the operator is defined wrongly: its `decomposition` must {}.", rule));
  };
  require(depth < deepest_decomposition, "end in plain ops within 8 levels");
  Function function(op.name);
  std::vector<Value> inputs;
  for (const TensorType& type : op.input_types) inputs.push_back(function.input(std::to_string(inputs.size()), type));
  under_key(op.where, [&] { in_operator([&] { function.output("", op.operation->decomposition(inputs)); }); });
  const int last = function.graph().outputs[0].second;
  std::map<int, Node> parts = bind_graph(function.graph(), {last}, {});
  require(parts[last].op && parts[last].type.shape() == op.type.shape() && parts[last].type.dtype() == op.type.dtype(),
          "end in an op with the shape and dtype of `result`");

  const std::size_t first_part = flat.nodes.size();
  std::vector<int> flat_ids = op.inputs;
  flat_ids.resize(last + 1);
  for (auto& [id, part] : parts) {
    if (id < std::ssize(inputs)) continue;
    require(part.op != nullptr, "use no input but those that it is given");
    part.name = op.name + "." + part.name;
    std::tie(part.where, part.owner, part.schedule) = std::tie(op.where, op.owner, op.schedule);
    for (int& input : part.inputs) input = flat_ids[input];
    if (id == last) stand_for(op, part);
    flat_ids[id] = add_flat(flat, std::move(part), depth + 1);
  }
  share_out(op, std::span(flat.nodes).subspan(first_part));
  if (op.operation->reference) {
    op.id = flat_ids[last];
    const auto whole = std::make_shared<const Node>(std::move(op));
    for (Node& part : std::span(flat.nodes).subspan(first_part)) part.part_of = whole;
  }
  return flat_ids[last];
}

}  // namespace

void separate_outputs(Graph& graph) {
  std::set<int> outputs;
  for (const auto& output : graph.outputs) outputs.insert(output.second);
  std::set<int> taken;
  for (const int output : outputs) {
    const Node* owner = &graph.nodes[output];
    while (owner->can_alias()) owner = &graph.nodes[owner->inputs[0]];
    Node& node = graph.nodes[output];
    node.needs_storage = !owner->operation || taken.contains(owner->id) || owner->type.bytes() != node.type.bytes();
    taken.insert(node.needs_storage ? output : owner->id);
  }
}

std::shared_ptr<Graph> flatten_graph(const Graph& graph, const Bindings& symbols,
                                     const std::function<bool(const Node&)>& may_fold) {
  std::vector<int> wanted;
  for (const Node& node : graph.nodes) {
    if (!node.op) wanted.push_back(node.id);
  }
  for (const auto& output : graph.outputs) wanted.push_back(output.second);
  auto flat = std::make_shared<Graph>();
  flat->name = graph.name;
  flat->nodes.reserve(graph.nodes.size());
  std::vector<int> flat_ids(graph.nodes.size());
  std::map<int, Node> bound = bind_graph(graph, wanted, symbols);
  if (may_fold) fold_neighbours(bound, graph, symbols, may_fold);
  const Readers readers(bound, graph);
  for (auto [id, node] : bound) {
    const std::size_t first = flat->nodes.size();
    const bool overwrites = node.operation && node.operation->in_place && readers.may_overwrite(node);
    for (const int reader : overwrites ? readers.of(node.inputs[0]) : std::vector<int>()) {
      if (reader != id) flat->nodes[flat_ids[reader]].why_apart = "what it reads is overwritten by " + quote(node.name);
    }
    node.where = node.place();
    node.owner = id;
    for (int& input : node.inputs) input = flat_ids[input];
    flat_ids[id] = add_flat(*flat, node, 0, overwrites);
    if (!node.part_schedules.empty()) schedule_parts(node, std::span(flat->nodes).subspan(first));
  }
  for (const auto& [name, id] : graph.outputs) flat->outputs.emplace_back(name, flat_ids[id]);
  return flat;
}

}  // namespace tilelab::internal
