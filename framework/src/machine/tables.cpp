// A machine's memories and pipes: those of a vector core, and those that a machine file adds.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "machine/machine_model.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Names become parts of dotted keys, and labels of reports.
void check_row_name(const std::string& name, const Field& row, bool is_taken) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || name.size() > Pipe::longest_name || !std::ranges::all_of(name, is_plain))
    row.fail(fmt::format("{} can't be a name. Use 1 to {} letters, digits or '_'.", quote(name), Pipe::longest_name));
  if (is_taken) row.fail(fmt::format("the machine already has {}. Give this one another name.", quote(name)));
}

std::string read_memory_name(const Field& field, const MachineModel& model) {
  std::vector<std::string> names = {std::string(global_memory)};
  for (const MemoryRow& memory : model.memories) names.push_back(memory.name);
  if (std::ranges::count(names, field.string()) == 0) field.fail(unknown("memory", field.string(), names));
  return field.string();
}

void add_pipe(const std::string& name, const Field& row, MachineModel& model) {
  const auto has_name = [&](const PipeRow& other) { return other.pipe.name() == name; };
  check_row_name(name, row, name == "launch" || name == "memory" || std::ranges::any_of(model.pipes, has_name));
  if (model.pipes.size() == max_pipes) row.fail(fmt::format("a machine has at most {} pipes.", max_pipes));
  const std::string from = read_memory_name(row["from"], model);
  const std::string to = read_memory_name(row["to"], model);
  if (from == to) row.fail("it must join two different memories.");
  if (const PipeRow* other = model.find_pipe(from, to))
    row.fail(
        fmt::format("{} already goes from {} to {}. Change that pipe's costs instead.", other->pipe.name(), from, to));
  const Flow flow = from == global_memory ? Flow::load : to == global_memory ? Flow::store : Flow::move;
  PipeRow& added = model.pipes.emplace_back(PipeRow{{model.pipes.size(), name, flow}, from, to, "pipes." + name});
  added.costs.l2_bytes_per_cycle.value = row["bytes_per_cycle"].number();
}

}  // namespace

std::vector<MemoryRow> vector_core_memories() { return {{std::string(unified_buffer), "ub_bytes"}}; }

std::vector<PipeRow> vector_core_pipes() {
  const std::string global(global_memory);
  const std::string ub(unified_buffer);
  return {{Pipe::MTE2, global, ub, "load"}, {Pipe::V, ub, ub}, {Pipe::MTE3, ub, global, "store"}};
}

const MemoryRow* MachineModel::find_memory(std::string_view memory) const {
  const auto found = std::ranges::find(memories, memory.empty() ? unified_buffer : memory, &MemoryRow::name);
  return found == memories.end() ? nullptr : &*found;
}

const PipeRow* MachineModel::find_pipe(std::string_view from, std::string_view to) const {
  const auto found = std::ranges::find_if(pipes, [&](const PipeRow& row) {
    return row.from == (from.empty() ? unified_buffer : from) && row.to == (to.empty() ? unified_buffer : to);
  });
  return found == pipes.end() ? nullptr : &*found;
}

void read_added_rows(const Field& root, MachineModel& model) {
  if (const auto memories = root.find("memories")) {
    for (const auto& [name, row] : memories->members()) {
      check_row_name(name, row, name == global_memory || model.find_memory(name) != nullptr);
      model.memories.push_back({name, "memories." + name + ".bytes", {row["bytes"].number()}});
    }
  }
  if (const auto pipes = root.find("pipes")) {
    for (const auto& [name, row] : pipes->members()) add_pipe(name, row, model);
  }
}

void write_added_rows(const MachineModel& model, Json& json) {
  for (const PipeRow& row : std::span(model.pipes).subspan(vector_core_pipes().size())) {
    Json& entry = json["pipes"][to_string(row.pipe)];
    entry["from"] = row.from;
    entry["to"] = row.to;
  }
}

}  // namespace tilelab::internal
