// Binds a graph, cuts it into groups, and gives global memory to what passes between them.
#include <fmt/core.h>

#include "lowering/fusion.hpp"
#include "schedule/scheduling.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

class Planner {
 public:
  Planner(const Graph& graph, const Machine& machine, const LowerOptions& options)
      : graph_(graph),
        options_(options),
        plan_{{.name = graph.name, .machine = machine, .cache = options.cache}, {}},
        tensor_of_(graph.nodes.size(), -1) {}

  Plan run(const Schedule& schedule, GivenSchedules given) {
    std::vector<int> wanted;
    std::vector<Schedule> schedules;
    for (int index = 0; index < std::ssize(graph_.nodes); ++index) {
      const Node& node = graph_.nodes[index];
      if (!node.op) wanted.push_back(index);
      schedules.push_back(given == GivenSchedules::whole
                              ? effective(node, schedule)
                              : options_.forced.over({.fuse = node.schedule.over(schedule).fuse}));
      if (auto& cores = schedules.back().cores) cores = std::min(*cores, plan_.program.machine.cores());  // "at most"
    }
    const std::vector<int> inputs = wanted;
    for (const auto& output : graph_.outputs) wanted.push_back(output.second);
    bound_ = bind_graph(graph_, wanted, options_.symbols);

    for (const int input : inputs) add_tensor(input).is_input = true;
    for (const FusedNodes& nodes : fuse(graph_, bound_, schedules)) add_entry(nodes);
    for (const auto& [name, node] : graph_.outputs) plan_.program.outputs.push_back({name, tensor_of_[node]});
    return std::move(plan_);
  }

 private:
  /// Only the values in force are checked, so that a forced one can stand in for a bad one.
  Schedule effective(const Node& node, const Schedule& graph_schedule) const {
    const Schedule own = options_.forced.over(node.schedule);
    if (node.schedule != Schedule()) validate(own, node.place() + ".schedule.");
    Schedule all = own.over(graph_schedule);
    if (node.op) validate(all, "schedule.");
    return all;
  }

  GlobalTensor& add_tensor(int node) {
    tensor_of_[node] = static_cast<int>(plan_.program.tensors.size());
    return plan_.program.tensors.emplace_back(GlobalTensor{graph_.nodes[node].name, bound_[node]->type});
  }

  Stage stage_of(int index, const std::vector<int>& group_nodes) const {
    const Node& node = graph_.nodes[index];
    Stage stage{node.name, node.place(), bound_[index]->operation, {}};
    for (int input = 0; input < std::ssize(node.inputs); ++input) {
      const int producer = node.inputs[input];
      const auto fused = std::ranges::find(group_nodes, producer);
      stage.operands.push_back({bound_[producer]->type,
                                fused == group_nodes.end() ? -1 : static_cast<int>(fused - group_nodes.begin()),
                                tensor_of_[producer], twin_of(node, *stage.operation, input)});
    }
    return stage;
  }

  void add_entry(const FusedNodes& fused) {
    auto group = std::make_shared<Group>();
    group->schedule = fused.schedule;
    group->machine = plan_.program.machine;
    group->tile_key = "schedule.tile";
    for (const int node : fused.nodes) {
      const Stage& stage = group->stages.emplace_back(stage_of(node, fused.nodes));
      const std::string& warning = stage.operation->warning;
      if (!warning.empty()) plan_.program.warnings.push_back(fmt::format("{}: {}", stage.where, warning));
      if (!graph_.nodes[node].schedule.tile.empty()) group->tile_key = stage.where + ".schedule.tile";
    }
    if (!options_.forced.tile.empty()) group->tile_key = option_name("tile");

    const Operand& input = group->root().operands[0];
    const bool alias = is_alias(*group->root().operation, input.type);
    GlobalTensor& result = add_tensor(fused.nodes.back());
    if (alias) result.view_of = plan_.program.storage_of(input.tensor);
    group->result = tensor_of_[fused.nodes.back()];
    plan_.entries.push_back({group, !alias && volume(result.type.shape()) > 0});
  }

  const Graph& graph_;
  const LowerOptions& options_;
  Plan plan_;
  std::vector<std::optional<BoundNode>> bound_;
  std::vector<int> tensor_of_;
};

/// Inputs and outputs stay for the whole run; an intermediate is freed after its last use.
int64_t peak_global_bytes(const Plan& plan) {
  const Program& program = plan.program;
  const std::size_t entries = plan.entries.size();
  std::vector<std::size_t> last_use(program.tensors.size(), 0);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    for (const Stage& stage : plan.entries[entry].group->stages) {
      for (const Operand& operand : stage.operands) {
        if (operand.tensor >= 0) last_use[program.storage_of(operand.tensor)] = entry;
      }
    }
  }
  for (const ProgramOutput& output : program.outputs) last_use[program.storage_of(output.tensor)] = entries;

  int64_t live = 0;
  for (const GlobalTensor& tensor : program.tensors)
    live = checked_add(live, tensor.is_input ? tensor.type.bytes() : 0);
  int64_t peak = live;
  std::vector<int64_t> freed(entries + 1);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    const int result = plan.entries[entry].group->result;
    const int64_t bytes = program.tensors[result].view_of ? 0 : program.tensors[result].type.bytes();
    live = checked_add(live, bytes);
    freed[std::max(entry, last_use[result])] += bytes;
    peak = std::max(peak, live);
    live -= freed[entry];
  }
  return peak;
}

}  // namespace

Plan plan_of(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options,
             GivenSchedules given) {
  if (function.graph().outputs.empty()) throw Error("outputs", "the graph has no output. Name at least one.");
  validate(options.forced, option_name(""));
  Plan plan = Planner(function.graph(), machine, options).run(schedule, given);
  const int64_t needed = peak_global_bytes(plan);
  const auto available = static_cast<int64_t>(machine.model().memory_bytes.value);
  if (needed > available) {
    throw Error("", fmt::format("the tensors need {} of global memory at once, but {} has {}. Use smaller shapes.",
                                byte_size(needed), shortened(machine.name()), byte_size(available)));
  }
  return plan;
}

}  // namespace tilelab::internal
