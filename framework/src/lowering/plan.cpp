// Cuts a graph into groups, and gives global memory to what passes between them. Fusion first takes all that it can.
// Where a kernel then turns out too large for the UB or too slow, ops are kept out of it, and the graph is cut again.
#include "lowering/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lowering/fusion.hpp"
#include "lowering/fusion_review.hpp"
#include "lowering/needed_traffic.hpp"
#include "machine/machine_model.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Throws `Error` for a tile, a core count or a buffer count out of range. Its key is `prefix` and the key's name.
void validate(const Schedule& schedule, const std::string& prefix) {
  for (const int64_t extent : schedule.tile) {
    if (extent < 1) throw Error(prefix + "tile", fmt::format("a tile can't be {} long. Use 1 or more.", extent));
  }
  if (schedule.cores && *schedule.cores < 1)
    throw Error(prefix + "cores", fmt::format("a kernel can't run on {} cores. Use 1 or more.", *schedule.cores));
  if (schedule.buffers && (*schedule.buffers < 1 || *schedule.buffers > max_buffers)) {
    throw Error(prefix + "buffers",
                fmt::format("a kernel can't have {} buffers. Use 1 to {}.", *schedule.buffers, max_buffers));
  }
}

std::optional<AxisSet> followed_exactly(const std::vector<Use>& uses) {
  AxisSet followed;
  for (const Use& use : uses) {
    if (!use.is_exact()) return std::nullopt;
    followed |= use.followed();
  }
  return followed;
}

class Planner {
 public:
  Planner(const Graph& graph, const Machine& machine, const LowerOptions& options)
      : name_(graph.name), machine_(machine), options_(options), graph_(flatten_graph(graph, options.symbols)) {}

  Plan run(const Schedule& schedule, GivenSchedules given) {
    std::vector<Schedule> schedules;
    for (const FlatNode& node : graph_.nodes) {
      schedules.push_back(given == GivenSchedules::whole
                              ? effective(node, schedule)
                              : options_.forced.over({.fuse = node.schedule.over(schedule).fuse}));
      if (auto& cores = schedules.back().cores) cores = std::min(*cores, machine_.cores());  // "at most"
    }
    FusionReview review(graph_);
    for (bool is_settled = false; !is_settled;) {
      Reasons apart = review.barred();
      const std::vector<FusedNodes> groups = fuse(graph_, schedules, apart);
      build(groups, apart);
      is_settled = true;
      for (std::size_t index = 0; index < groups.size(); ++index) {
        const Plan::Entry& entry = plan_.entries[index];
        if (entry.needs_kernel && review.objects_to(groups[index], entry.group, plan_.program)) is_settled = false;
      }
    }
    plan_.traffic = needed_traffic(graph_, machine_);
    return std::move(plan_);
  }

 private:
  /// Only the values in force are checked, so that a forced one can stand in for a bad one.
  Schedule effective(const FlatNode& node, const Schedule& graph_schedule) const {
    const Schedule own = options_.forced.over(node.schedule);
    if (node.schedule != Schedule()) validate(own, node.where + ".schedule.");
    Schedule all = own.over(graph_schedule);
    if (node.operation) validate(all, "schedule.");
    return all;
  }

  void build(const std::vector<FusedNodes>& groups, const Reasons& apart) {
    plan_ = {{.name = name_, .machine = machine_, .cache = options_.cache}, {}};
    tensor_of_.assign(graph_.nodes.size(), -1);
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      if (!graph_.nodes[node].operation) add_tensor(node).is_input = true;
    }
    for (const FusedNodes& group : groups) add_entry(group);
    for (const auto& [name, node] : graph_.outputs) plan_.program.outputs.push_back({name, tensor_of_[node]});
    explain_separations(groups, apart);
  }

  GlobalTensor& add_tensor(int node) {
    tensor_of_[node] = static_cast<int>(plan_.program.tensors.size());
    return plan_.program.tensors.emplace_back(GlobalTensor{graph_.nodes[node].name, graph_.nodes[node].type});
  }

  Operand operand_of(const FusedOp& op, std::size_t input, const FusedNodes& fused) const {
    const FlatNode& node = graph_.nodes[op.node];
    const int producer = node.inputs[input];
    const auto found = std::ranges::find(fused.ops, producer, &FusedOp::node);
    const TensorType& type = graph_.nodes[producer].type;
    Operand operand = found == fused.ops.end() ? Operand{type, -1, tensor_of_[producer]}
                                               : Operand{type, static_cast<int>(found - fused.ops.begin())};
    operand.node = producer;
    const Operation& operation = *op.operation;
    if (operation.access.empty()) return operand;

    const Shape& space = graph_.nodes[operation.reduction ? node.inputs[0] : op.node].type.shape();
    std::vector<Use> uses;
    for (const Use& use : op.uses) uses.push_back(use.through(operation.access[input], space, operand.type.shape()));
    operand.follows = followed_exactly(uses);
    return operand;
  }

  void add_entry(const FusedNodes& fused) {
    auto group = std::make_shared<Group>(Group{{}, fused.schedule, "schedule.tile", machine_, false, fused.whole});
    for (const FusedOp& op : fused.ops) {
      const FlatNode& node = graph_.nodes[op.node];
      Stage& stage = group->stages.emplace_back(Stage{node.name, node.where, op.operation, {}});
      for (std::size_t input = 0; input < node.inputs.size(); ++input)
        stage.operands.push_back(operand_of(op, input, fused));
      stage.follows = followed_exactly(op.uses);
      stage.node = op.node;
      stage.part_of = node.part_of;
      if (op.store) {
        GlobalTensor& result = add_tensor(op.node);
        if (fused.is_alias) result.view_of = plan_.program.storage_of(stage.operands[0].tensor);
        stage.result = tensor_of_[op.node];
        stage.store_axes = op.store->axes;
      }
      if (!op.operation->warning.empty())
        plan_.program.warnings.push_back(fmt::format("{}: {}", node.where, op.operation->warning));
      if (!node.schedule.tile.empty()) group->tile_key = node.where + ".schedule.tile";
    }
    if (!options_.forced.tile.empty()) group->tile_key = option_name("tile");
    plan_.entries.push_back({group, !fused.is_alias && volume(group->root().operation->result.shape()) > 0});
  }

  void explain_separations(const std::vector<FusedNodes>& groups, const Reasons& apart) {
    std::set<int> read;
    for (auto index = std::ssize(groups) - 1; index >= 0; --index) {
      Plan::Entry& entry = plan_.entries[index];
      std::vector<std::string> sentences;
      for (const FusedOp& op : groups[index].ops) {
        if (!op.store || !read.contains(tensor_of_[op.node])) continue;
        const auto reason = apart.find(op.node);
        sentences.push_back(fmt::format("{} goes through global memory: {}.", quote(graph_.nodes[op.node].name),
                                        reason != apart.end() ? reason->second : "a later kernel reads it too"));
      }
      entry.why_separate = joined(sentences, " ");
      for (const Stage& stage : entry.group->stages) {
        for (const Operand& operand : stage.operands) {
          if (operand.tensor >= 0 && entry.needs_kernel) read.insert(plan_.program.storage_of(operand.tensor));
        }
      }
    }
  }

  std::string name_;
  const Machine& machine_;
  const LowerOptions& options_;
  FlatGraph graph_;
  Plan plan_;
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
    for (const Stage& stage : plan.entries[entry].group->stages) {
      if (stage.result < 0 || program.tensors[stage.result].view_of) continue;
      live = checked_add(live, program.tensors[stage.result].type.bytes());
      freed[std::max(entry, last_use[stage.result])] += program.tensors[stage.result].type.bytes();
    }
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
