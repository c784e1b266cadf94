// The passes from a graph to a program, in order.
#include "passes/lower.hpp"

#include <fmt/core.h>

#include "reference/needed_traffic.hpp"
#include "reference/reference.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

/// Throws `Error` for a tile, core count, buffer count or L1 depth out of range. The error's key starts with `prefix`.
void validate(const Schedule& schedule, const std::string& prefix) {
  if (schedule.l1_depth && (*schedule.l1_depth < 1 || *schedule.l1_depth > max_l1_depth)) {
    throw Error(prefix + "l1_depth",
                fmt::format("L1 can't hold {} steps. Use 1 to {}.", *schedule.l1_depth, max_l1_depth));
  }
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

/// Only the values in force are checked, so that a forced value can replace a bad value.
Schedule effective(const Node& node, const Schedule& graph_schedule, const Schedule& forced) {
  const Schedule own = forced.over(node.schedule);
  if (node.schedule != Schedule()) validate(own, node.where + ".schedule.");
  Schedule all = own.over(graph_schedule);
  if (node.operation) validate(all, "schedule.");
  return all;
}

/// By node, what the flags, the op and the graph say of its schedule.
std::vector<Schedule> gather_schedules(const Graph& graph, const Schedule& schedule, const Machine& machine,
                                       const Schedule& forced) {
  validate(forced, option_name(""));
  std::vector<Schedule> schedules;
  for (const Node& node : graph.nodes) {
    schedules.push_back(node.serves_product ? effective(node, {.fuse = schedule.fuse}, {.fuse = forced.fuse})
                                            : effective(node, schedule, forced));
    const int most = node.operation && node.operation->product ? machine.cube_cores() : machine.cores();
    if (auto& cores = schedules.back().cores) cores = std::min(*cores, most);  // "at most"
  }
  return schedules;
}

void warn_of_unruly_tiles(ScheduledPlan& scheduled) {
  for (const ScheduledPlan::Entry& entry : scheduled.entries) {
    if (!entry.priced || entry.priced->choice.tiling->layout() != RowLayout::as_written) continue;
    const auto& [tiling, cores, buffers] = entry.priced->choice;
    const Tiling legal(tiling->shared_group(), tiling->grid().tile(), {.layout = RowLayout::packed});
    scheduled.plan.program.warnings.push_back(fmt::format(
        "tile {} of {} needs {} bytes of UB under the chip's rules, and a kernel may use {}. It runs without "
        "them, with its rows packed and no temporaries. Use a smaller tile or fewer buffers.",
        to_string(tiling->grid().tile()), quote(tiling->group().root().name), grouped(legal.ub_bytes(buffers)),
        grouped(tiling->group().machine.model().usable_ub())));
  }
}

/// The cycles that a folded op would take in a kernel of its own.
int64_t cycles_alone(Node op, const Machine& machine) {
  Graph alone;
  op.inputs.clear();
  for (const TensorType& type : op.input_types) {
    Node input;
    std::tie(input.type, input.is_bound) = std::pair(type, true);
    op.inputs.push_back(alone.add(std::move(input)));
  }
  op.schedule = {};
  alone.outputs.emplace_back("", alone.add(std::move(op)));
  return schedule_graph(alone, {}, machine, {}).cycles();
}

void describe_folds(ScheduledPlan& scheduled) {
  Program& program = scheduled.plan.program;
  for (std::size_t index = 0; index < scheduled.entries.size(); ++index) {
    if (!scheduled.entries[index].priced) continue;
    std::vector<std::string> savings;
    for (const Member& member : scheduled.plan.entries[index].group->members) {
      for (const auto& op : member.node->folded) {
        savings.push_back(fmt::format("The {} {} is folded in, and would take about {} as a kernel of its own.",
                                      op->op->name, quote(op->name),
                                      counted(cycles_alone(*op, program.machine), "cycle")));
      }
    }
    program.kernels[index == 0 ? 0 : scheduled.entries[index - 1].end_kernel].folded = joined(savings, " ");
  }
}

void attach_references(ScheduledPlan& scheduled) {
  Program& program = scheduled.plan.program;
  References references{{}, needed_traffic(*scheduled.graph, program.machine)};
  for (std::size_t index = 0; index < scheduled.entries.size(); ++index) {
    const auto& [priced, end_kernel] = scheduled.entries[index];
    references.in_order.push_back(reference_of(scheduled.plan.entries[index].group,
                                               priced ? std::optional(priced->choice) : std::nullopt, end_kernel));
  }
  program.references = std::make_shared<const References>(std::move(references));
}

}  // namespace

Graph without_schedules(Graph graph) {
  for (Node& node : graph.nodes) {
    node.schedule = {.fuse = node.schedule.fuse};
    node.part_schedules.clear();
  }
  return graph;
}

ScheduledPlan schedule_graph(const Graph& graph, const Schedule& schedule, const Machine& machine,
                             const LowerOptions& options) {
  if (graph.outputs.empty()) throw Error("outputs", "the graph has no output. Name at least one.");
  const std::shared_ptr<Graph> flat = flatten_graph(graph, options.symbols, [&](const Node& node) {
    return options.forced.over(node.schedule).over(schedule).fuse.value_or(true);
  });
  if (!machine.model().target.shares_outputs) separate_outputs(*flat);
  const std::vector<Schedule> schedules = gather_schedules(*flat, schedule, machine, options.forced);
  return fuse_and_schedule(flat, schedules, machine, options);
}

Program finish_program(ScheduledPlan plan) {
  warn_of_unruly_tiles(plan);
  describe_folds(plan);
  attach_references(plan);
  return std::move(plan.plan.program);
}

}  // namespace internal

Program lower(const Function& function, const Schedule& schedule, const Machine& machine, const LowerOptions& options) {
  return finish_program(internal::schedule_graph(function.graph(), schedule, machine, options));
}

}  // namespace tilelab
