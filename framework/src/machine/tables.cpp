// A machine's memories and pipes: those of its vector and cube cores, and those that a machine file adds.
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

std::vector<MemoryRow> standard_memories() {
  using enum CoreMemory;
  const auto row = [](CoreMemory memory, const char* key, std::string_view reached_as = {}) {
    return MemoryRow{std::string(name_of(memory)), key, {}, std::string(reached_as)};
  };
  return {row(ub, "ub_bytes"),
          row(l1, "cube.l1_bytes"),
          row(l0a, "cube.l0a_bytes"),
          row(l0b, "cube.l0b_bytes", name_of(l0a)),
          row(l0c, "cube.l0c_bytes"),
          row(bias_table, "cube.bias_table_bytes", name_of(l0a)),
          row(workspace, "cube.workspace_bytes", global_memory)};
}

std::vector<PipeRow> standard_pipes() {
  using enum CoreMemory;
  const std::string global(global_memory);
  const auto in = [](CoreMemory memory) { return std::string(name_of(memory)); };
  return {{Pipe::MTE2, global, in(ub), "load"},       {Pipe::V, in(ub), in(ub)},
          {Pipe::MTE3, in(ub), global, "store"},      {Pipe::MTE2_L1, global, in(l1), "cube.load"},
          {Pipe::MTE1, in(l1), in(l0a), "cube.move"}, {Pipe::M, in(l0a), in(l0c)},
          {Pipe::FIX, in(l0c), global, "cube.store"}};
}

bool is_cube_memory(std::string_view name) {
  using enum CoreMemory;
  return !name.empty() && std::ranges::count(std::array{l1, l0a, l0b, l0c, bias_table, workspace}, name, name_of) > 0;
}

std::vector<Pipe> MachineModel::pipes_of(Unit unit) const {
  std::vector<Pipe> own;
  for (const PipeRow& row : pipes) {
    const bool is_added = Pipe::FIX < row.pipe;
    if (is_added || unit == Unit::mixed || is_vector_core_pipe(row.pipe) == (unit == Unit::vector))
      own.push_back(row.pipe);
  }
  return own;
}

const MemoryRow* MachineModel::find_memory(std::string_view memory) const {
  const auto found = std::ranges::find(memories, memory.empty() ? unified_buffer : memory, &MemoryRow::name);
  return found == memories.end() ? nullptr : &*found;
}

const PipeRow* MachineModel::find_pipe(std::string_view from, std::string_view to) const {
  const auto served = [&](std::string_view name) -> std::string_view {
    const MemoryRow* row = find_memory(name);
    return row == nullptr ? name : row->reached_as.empty() ? row->name : row->reached_as;
  };
  const auto found = std::ranges::find_if(pipes, [ends = std::pair(served(from), served(to))](const PipeRow& row) {
    return row.from == ends.first && row.to == ends.second;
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
  for (const PipeRow& row : std::span(model.pipes).subspan(standard_pipes().size())) {
    Json& entry = json["pipes"][to_string(row.pipe)];
    entry["from"] = row.from;
    entry["to"] = row.to;
  }
}

}  // namespace tilelab::internal
