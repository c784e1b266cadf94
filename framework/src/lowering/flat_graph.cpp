// Binds a graph, and inlines its decompositions.
#include "lowering/flat_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/locate.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr int deepest_decomposition = 8;

class Flattener {
 public:
  FlatGraph run(const Graph& graph, const Bindings& symbols) {
    std::vector<int> wanted;
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      if (!graph.nodes[index].op) wanted.push_back(index);
    }
    for (const auto& output : graph.outputs) wanted.push_back(output.second);
    const auto bound = bind_graph(graph, wanted, symbols);
    std::vector<int> place(graph.nodes.size(), -1);
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      if (!bound[index]) continue;
      const Node& node = graph.nodes[index];
      const std::size_t first = flat_.nodes.size();
      place[index] = add({node.name, node.place(), index, placed(node.inputs, place), bound[index]->type,
                          bound[index]->operation, node.schedule},
                         0);
      if (!node.part_schedules.empty()) schedule_parts(node, std::span(flat_.nodes).subspan(first));
    }
    for (const auto& [name, node] : graph.outputs) flat_.outputs.emplace_back(name, place[node]);
    return std::move(flat_);
  }

 private:
  static std::vector<int> placed(std::vector<int> nodes, const std::vector<int>& place) {
    for (int& node : nodes) node = place[node];
    return nodes;
  }

  /// Once parts have schedules of their own, the op's is for its last part alone.
  static void schedule_parts(const Node& op, std::span<FlatNode> parts) {
    std::vector<std::string> names;
    for (FlatNode& part : parts.first(parts.size() - 1)) {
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

  /// Returns the place of the node's result.
  int add(FlatNode node, int depth) {
    if (node.operation && node.operation->decomposition && volume(node.type.shape()) > 0) return add_parts(node, depth);
    flat_.nodes.push_back(std::move(node));
    return static_cast<int>(flat_.nodes.size()) - 1;
  }

  int add_parts(const FlatNode& op, int depth) {
    const auto require = [&](bool holds, std::string_view rule) {
      if (!holds)
        throw Error(op.where, fmt::format("the operator is defined wrongly: its `decomposition` must {}.", rule));
    };
    require(depth < deepest_decomposition, "end in plain ops within 8 levels");
    Function function(op.name);
    std::vector<Value> inputs;
    for (const int input : op.inputs)
      inputs.push_back(function.input(std::to_string(inputs.size()), flat_.nodes[input].type));
    under_key(op.where, [&] { in_operator([&] { function.output("", op.operation->decomposition(inputs)); }); });
    const Graph& graph = function.graph();
    const int last = graph.outputs[0].second;
    const auto bound = bind_graph(graph, {last}, {});
    require(graph.nodes[last].op && bound[last]->type.shape() == op.type.shape() &&
                bound[last]->type.dtype() == op.type.dtype(),
            "end in an op with the shape and dtype of `result`");

    const auto first_part = std::ssize(flat_.nodes);
    std::vector<int> place = op.inputs;
    for (auto index = static_cast<int>(place.size()); index <= last; ++index) {
      place.push_back(-1);
      if (!bound[index]) continue;
      const Node& node = graph.nodes[index];
      require(node.op != nullptr, "use no input but those that it is given");
      FlatNode part{op.name + "." + node.name, op.where,   op.owner, placed(node.inputs, place), bound[index]->type,
                    bound[index]->operation,   op.schedule};
      if (index == last) stand_for(op, part);
      place.back() = add(std::move(part), depth + 1);
    }
    if (op.operation->reference) {
      const auto whole = std::make_shared<const Composite>(Composite{op.operation, op.inputs, place.back()});
      for (FlatNode& part : std::span(flat_.nodes).subspan(first_part)) part.part_of = whole;
    }
    return place.back();
  }

  /// The last part stores its result as the op promised.
  static void stand_for(const FlatNode& op, FlatNode& part) {
    auto operation = std::make_shared<Operation>(*part.operation);
    operation->result = part.type = op.type;
    operation->fused_form = nullptr;
    if (!op.operation->warning.empty()) operation->warning = op.operation->warning;
    part.operation = operation;
    part.name = op.name;
  }

  FlatGraph flat_;
};

}  // namespace

FlatGraph flatten_graph(const Graph& graph, const Bindings& symbols) { return Flattener().run(graph, symbols); }

}  // namespace tilelab::internal
