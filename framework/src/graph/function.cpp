// Adds inputs, ops and outputs to a graph.
#include <fmt/core.h>

#include "graph/graph.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

/// Binds the node at once if it can, so that a mistake is thrown from the line that made it.
int add_node(internal::Graph& graph, internal::Node node) {
  for (const int input : node.inputs) {
    if (graph.nodes[input].is_bound) node.input_types.push_back(graph.nodes[input].type);
  }
  if (node.input_types.size() < node.inputs.size() || !node.symbols().empty()) return graph.add(std::move(node));
  // A model's layers repeat the same plain calls, which can share one bound `Operation`.
  const bool is_plain = node.op && node.attributes.empty() && !node.number;
  const auto earlier = is_plain ? graph.plain_nodes.find(node.op.get()) : graph.plain_nodes.end();
  if (earlier != graph.plain_nodes.end() && graph.nodes[earlier->second].input_types == node.input_types) {
    const internal::Node& same = graph.nodes[earlier->second];
    std::tie(node.operation, node.type, node.is_bound) = std::tie(same.operation, same.type, same.is_bound);
  } else {
    node.bind({});
  }
  if (is_plain) graph.plain_nodes[node.op.get()] = static_cast<int>(graph.nodes.size());
  return graph.add(std::move(node));
}

void check_input_count(const Operator& op, std::size_t tensors, const CallOptions& options) {
  const std::string key = options.where.empty() ? op.name : options.where + ".in";
  if (options.number &&
      (!op.takes_number || tensors == 0 || (options.number_at && !op.takes_number_at(*options.number_at)))) {
    throw Error(key, fmt::format("{} takes no number there. Give the name of a tensor.", op.name));
  }
  const auto given = static_cast<int>(tensors) + static_cast<int>(options.number.has_value());
  if (given < op.inputs || given > std::max(op.inputs, op.most_inputs)) {
    const std::string wanted = op.most_inputs > op.inputs
                                   ? fmt::format("{} to {}", op.inputs, internal::counted(op.most_inputs, "input"))
                                   : internal::counted(op.inputs, "input");
    throw Error(key, fmt::format("{} takes {}, not {}.", op.name, wanted, given));
  }
}

}  // namespace

Value call(const std::shared_ptr<const Operator>& op, const std::vector<Value>& inputs, Attributes attributes,
           const CallOptions& options) {
  check_input_count(*op, inputs.size(), options);
  const std::shared_ptr<internal::Graph>& graph = inputs.front().graph_;
  internal::Node node;
  node.name = fmt::format("{}_{}", op->name, graph->nodes.size());
  node.where = options.where;
  node.op = op;
  node.number = options.number;
  node.number_at = options.number_at;
  node.attributes = std::move(attributes);
  for (const Value& input : inputs) {
    if (input.graph_ != graph) throw Error(node.place(), "its inputs belong to different functions. Use one Function.");
    node.inputs.push_back(input.node_);
  }
  return {graph, add_node(*graph, std::move(node))};
}

TensorType Value::type(const Bindings& bindings) const {
  const internal::Node& node = graph_->nodes[node_];
  return node.is_bound ? node.type : internal::bind_graph(*graph_, {node_}, bindings)[node_].type;
}

const std::string& Value::name() const { return graph_->nodes[node_].name; }

Value Value::named(std::string name) const {
  internal::Node& node = graph_->nodes[node_];
  if (!node.op) throw Error(node.place(), "an input keeps the name that it was made with.");
  node.name = std::move(name);
  node.named_by_user = true;
  return *this;
}

Value Value::scheduled(Schedule schedule) const {
  internal::Node& node = graph_->nodes[node_];
  if (!node.op) throw Error(node.place(), "an input runs no kernel. Schedule the op that reads it.");
  node.schedule = std::move(schedule);
  return *this;
}

Value Value::scheduled(const std::string& part, Schedule schedule) const {
  graph_->nodes[node_].part_schedules[part] = std::move(schedule);
  return *this;
}

Function::Function(std::string name) : graph_(std::make_shared<internal::Graph>()) { graph_->name = std::move(name); }

const std::string& Function::name() const { return graph_->name; }

Value Function::input(std::string name, DimList shape, DType dtype, InputOptions options) {
  internal::Node node;
  node.where = "inputs." + internal::shortened(name);
  if (graph_->input_names.contains(name)) throw Error(node.where, "there is already an input of this name.");
  node.name = name;
  node.named_by_user = true;
  node.shape = std::move(shape);
  node.dtype = dtype;
  node.options = std::move(options);
  const int index = add_node(*graph_, std::move(node));
  graph_->input_names.insert(std::move(name));
  return {graph_, index};
}

Value Function::input(std::string name, const TensorType& type) {
  return input(std::move(name), type.shape(), type.dtype(), {type.layout(), DimList(type.padded_shape())});
}

void Function::output(std::string name, const Value& value) {
  if (value.graph_ != graph_) throw Error("outputs", internal::quote(name) + " belongs to another Function.");
  if (!graph_->output_names.insert(name).second) {
    throw Error("outputs", internal::quote(name) + " is an output twice. List it once.");
  }
  if (!graph_->nodes[value.node_].named_by_user) value.named(name);
  graph_->outputs.emplace_back(std::move(name), value.node_);
}

std::vector<std::string> Function::symbols() const {
  std::set<std::string> all;
  for (const internal::Node& node : graph_->nodes) all.merge(node.symbols());
  return {all.begin(), all.end()};
}

}  // namespace tilelab
