// Finds the nodes of a model that move no element.
#include <algorithm>

#include "graph/graph.hpp"
#include "model/regions.hpp"

namespace tilelab::internal {
namespace {

std::vector<int64_t> amounts_of(const Node& node, const std::string& name) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return {};
  const auto* list = std::get_if<DimList>(&found->second);
  return list != nullptr ? list->bind({}) : std::vector{std::get<int64_t>(found->second)};
}

bool keeps_order(std::vector<int64_t> axes, const Shape& input) {
  for (int64_t& axis : axes) axis += axis < 0 ? input.rank() : 0;
  std::erase_if(axes, [&](int64_t axis) { return input[static_cast<int>(axis)] == 1; });
  return std::ranges::is_sorted(axes);
}

/// Why the op is a no-op, or `nullopt` if it does work. A view is free by design, so its reason is an empty string.
std::optional<std::string> no_op_reason(const Node& node) {
  const TensorType& input = node.input_types.front();
  const std::string& op = node.op->name;
  const auto all = [&](const std::string& name, auto test) {
    return std::ranges::all_of(amounts_of(node, name), test);
  };
  if (volume(node.type.shape()) != volume(input.shape()) || node.type.dtype() != input.dtype()) return std::nullopt;
  if (op == "reshape") return "";
  if (op == "cast") return "casts to the same dtype";
  if (op == "broadcast_to") return "repeats nothing";
  if (op == "concat" && node.inputs.size() == 1) return "joins one input";
  if (op == "pad" && all("pads", std::logical_not())) return "pads by nothing";
  if (op == "slice" && all("steps", [](int64_t step) { return step > 0; })) return "takes everything";
  if (op == "permute" && keeps_order(amounts_of(node, "axes"), input.shape())) return "moves only axes of length 1";
  return std::nullopt;
}

}  // namespace

void settle(ModelNode& node) {
  if (node.status != NodeStatus::timed && node.status != NodeStatus::free) return;
  const Graph* graph = node.function ? &node.function->graph() : nullptr;
  if (graph == nullptr || node.outputs.empty() || graph->outputs.size() != node.outputs.size() ||
      graph->input_names.size() > node.inputs.size() || !node.function->symbols().empty()) {
    node.status = NodeStatus::left_out;
    node.reason = "it needs a function without symbols, with the node's inputs and outputs";
    return;
  }
  const Node& last = graph->nodes.back();
  if (graph->nodes.size() != graph->input_names.size() + 1 || !last.op) return;
  if (const auto reason = no_op_reason(last)) {
    node.status = NodeStatus::free;
    node.reason = *reason;
  }
}

}  // namespace tilelab::internal
