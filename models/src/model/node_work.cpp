// What one node of a model does, read from its experiment.
#include "model/node_work.hpp"

#include <algorithm>

namespace tilelab::internal {
namespace {

std::vector<int64_t> amounts_of(const Statement& statement, const std::string& name) {
  const auto found = statement.attributes.find(name);
  return found == statement.attributes.end() ? std::vector<int64_t>() : std::get<DimList>(found->second).bind({});
}

bool keeps_order(std::vector<int64_t> axes, const Shape& input) {
  for (int64_t& axis : axes) axis += axis < 0 ? input.rank() : 0;
  std::erase_if(axes, [&](int64_t axis) { return input[static_cast<int>(axis)] == 1; });
  return std::ranges::is_sorted(axes);
}

/// Nothing if the op does work. Empty for a view, which is free by design and so no news.
std::optional<std::string> no_op_reason(const Statement& statement, const TensorType& input) {
  const TensorType result = statement.value.type();
  const std::string& op = statement.op;
  const auto all = [&](const std::string& name, auto test) {
    return std::ranges::all_of(amounts_of(statement, name), test);
  };
  if (volume(result.shape()) != volume(input.shape()) || result.dtype() != input.dtype()) return std::nullopt;
  if (op == "reshape") return "";
  if (op == "cast") return "casts to the same dtype";
  if (op == "broadcast_to") return "repeats nothing";
  if (op == "concat" && statement.in.size() == 1) return "joins one input";
  if (op == "pad" && all("pads", std::logical_not())) return "pads by nothing";
  if (op == "slice" && all("steps", [](int64_t step) { return step > 0; })) return "takes everything";
  if (op == "permute" && keeps_order(amounts_of(statement, "axes"), input.shape()))
    return "moves only axes of length 1";
  return std::nullopt;
}

}  // namespace

WrittenGraph read_node(Json experiment, const Registry& operators) {
  const SuiteFile file("node", std::move(experiment), operators);
  return read_graph(file.cases.front());
}

void settle(ModelNode& node, const Registry& operators) {
  if (node.status != NodeStatus::timed) return;
  try {
    const Json experiment = parse_json(node.experiment);
    const WrittenGraph graph = read_node(experiment, operators);
    if (graph.outputs.size() != node.outputs.size()) throw Error("", "its experiment has another number of outputs");
    if (experiment.at("ops").size() != 1) return;
    const Statement& only = graph.statements.back();
    const std::string& input = only.in.front();
    const auto reason = no_op_reason(only, graph.value_of(input).type());
    if (!reason) return;
    const Shape shape = only.value.type().shape();
    Json view;
    view["inputs"][input] = experiment.at("inputs").at(input);
    view["ops"].push_back(
        {{"op", "reshape"}, {"in", input}, {"out", only.out}, {"shape", std::vector(shape.begin(), shape.end())}});
    node.status = NodeStatus::free;
    node.reason = *reason;
    node.experiment = compact(std::move(view));
  } catch (const Error& error) {
    node.status = NodeStatus::left_out;
    node.reason = error.message();
  }
}

bool moves_data(std::string_view op) {
  constexpr auto ops = std::to_array<std::string_view>(
      {"pad", "fillpad", "transpose", "permute", "to_layout", "slice", "concat", "broadcast_to"});
  return std::ranges::count(ops, op) > 0;
}

}  // namespace tilelab::internal
