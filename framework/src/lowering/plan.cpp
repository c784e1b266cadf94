// Gives global memory to what passes between the groups of a cut graph.
#include "lowering/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "machine/machine_model.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Gives the group's results their tensors, and adds it to the plan. `tensor_of` is by node.
void add_entry(Plan& plan, Group group, std::vector<int>& tensor_of) {
  Program& program = plan.program;
  for (Member& member : group.members) {
    const Node& node = *member.node;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      const int source = node.inputs[input];
      if (group.place_of(source) < 0 && std::ranges::count(group.inputs, source, &Group::Input::node) == 0)
        group.inputs.push_back({source, tensor_of[source], node.input_types[input]});
    }
    if (member.store) {
      member.tensor = tensor_of[node.id] = static_cast<int>(program.tensors.size());
      program.tensors.push_back({node.name, node.type});
    }
    if (node.operation->in_place) program.tensors.back().overwrites = tensor_of[node.inputs[0]];
    if (!node.operation->warning.empty())
      program.warnings.push_back(fmt::format("{}: {}", node.where, node.operation->warning));
  }
  if (group.is_alias) program.tensors.back().view_of = program.storage_of(group.inputs[0].tensor);
  const bool needs_kernel = !group.is_alias && volume(group.root().type.shape()) > 0;
  plan.entries.push_back({std::make_shared<const Group>(std::move(group)), needs_kernel});
}

/// Marks the tensors of indices, and the inputs that they are picked or cast from.
void mark_indices(const Graph& graph, const std::vector<int>& tensor_of, Program& program) {
  const auto lower_to = [](std::optional<int64_t>& limit, int64_t length) {
    limit = std::min(limit.value_or(length), length);
  };
  std::vector<std::optional<int64_t>> limits(graph.nodes.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    const std::optional<int64_t> limit = limits[id];
    if (!node.operation) {
      if (limit > 0) program.tensors[tensor_of[id]].seeds_below = limit;
      continue;
    }
    if (const std::optional<IndexInput>& indices = node.operation->indices) {
      lower_to(limits[node.inputs[indices->input]], indices->length);
      lower_to(program.tensors[tensor_of[node.inputs[indices->input]]].indexes, indices->length);
    }
    for (std::size_t input = 0; limit && input < node.inputs.size(); ++input) {
      const DType dtype = node.input_types[input].dtype();
      if (!is_float(dtype) && !node.operation->reduction && highest(dtype) >= *limit)
        lower_to(limits[node.inputs[input]], *limit);
    }
  }
}

void explain_separations(Plan& plan, const Reasons& apart) {
  std::set<int> read;
  for (auto entry = plan.entries.rbegin(); entry != plan.entries.rend(); ++entry) {
    std::vector<std::string> sentences;
    for (const Member& member : entry->group->members) {
      if (!read.contains(member.tensor)) continue;
      const auto reason = apart.find(member.node->id);
      sentences.push_back(fmt::format("{} goes through global memory: {}.", quote(member.node->name),
                                      reason != apart.end() ? reason->second : "a later kernel reads it too"));
    }
    entry->why_separate = joined(sentences, " ");
    for (const int tensor : entry->group->reads()) {
      if (entry->needs_kernel) read.insert(plan.program.storage_of(tensor));
    }
  }
}

/// Inputs and outputs stay for the whole run; an intermediate is freed after its last use.
int64_t peak_global_bytes(const Plan& plan) {
  const Program& program = plan.program;
  const std::size_t entries = plan.entries.size();
  std::vector<std::size_t> last_use(program.tensors.size(), 0);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    for (const int tensor : plan.entries[entry].group->reads()) last_use[program.storage_of(tensor)] = entry;
  }
  for (const ProgramOutput& output : program.outputs) last_use[program.storage_of(output.tensor)] = entries;
  for (std::size_t tensor = last_use.size(); tensor-- > 0;) {
    if (const std::optional<int> old = program.tensors[tensor].overwrites)
      last_use[program.storage_of(*old)] = std::max(last_use[program.storage_of(*old)], last_use[tensor]);
  }

  int64_t live = 0;
  for (const GlobalTensor& tensor : program.tensors)
    live = checked_add(live, tensor.is_input ? tensor.type.bytes() : 0);
  int64_t peak = live;
  std::vector<int64_t> freed(entries + 1);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    for (const int tensor : plan.entries[entry].group->writes()) {
      if (program.tensors[tensor].view_of || program.tensors[tensor].overwrites) continue;
      live = checked_add(live, program.tensors[tensor].type.bytes());
      freed[std::max(entry, last_use[tensor])] += program.tensors[tensor].type.bytes();
    }
    peak = std::max(peak, live);
    live -= freed[entry];
  }
  return peak;
}

}  // namespace

Plan plan_of_cut(const Graph& graph, std::vector<Group> cut, const Reasons& apart, const Machine& machine,
                 const LowerOptions& options) {
  Plan plan{{.name = graph.name, .machine = machine, .cache = options.cache}, {}};
  std::vector<int> tensor_of(graph.nodes.size(), -1);
  for (const Node& node : graph.nodes) {
    if (node.operation) continue;
    tensor_of[node.id] = static_cast<int>(plan.program.tensors.size());
    plan.program.tensors.push_back({node.name, node.type, true});
    plan.program.tensors.back().cached = node.options.cached;
  }
  for (Group& group : cut) {
    group.machine = machine;
    for (const Member& member : group.members) {
      if (!member.node->schedule.tile.empty()) group.tile_key = member.node->where + ".schedule.tile";
    }
    if (!options.forced.tile.empty()) group.tile_key = option_name("tile");
    add_entry(plan, std::move(group), tensor_of);
  }
  for (const auto& [name, node] : graph.outputs) plan.program.outputs.push_back({name, tensor_of[node]});
  mark_indices(graph, tensor_of, plan.program);
  explain_separations(plan, apart);
  return plan;
}

void claim_global_memory(Plan& plan) {
  const Machine& machine = plan.program.machine;
  const int64_t needed = plan.program.peak_bytes = peak_global_bytes(plan);
  const auto available = static_cast<int64_t>(machine.model().memory_bytes.value);
  if (needed > available) {
    throw Error("", fmt::format("the tensors need {} of global memory at once, but {} has {}. Use smaller shapes.",
                                byte_size(needed), shortened(machine.name()), byte_size(available)));
  }
}

}  // namespace tilelab::internal
