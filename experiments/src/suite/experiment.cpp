// One case, read into a graph, a schedule and a machine.
#include "suite/experiment.hpp"

#include <algorithm>
#include <set>

#include "graph/graph.hpp"
#include "machine/machine_model.hpp"

namespace tilelab::internal {
namespace {

Machine machine_of(const Case& source) {
  const auto field = source.find("machine");
  return field ? read_machine_entry(*field, source.file().path.parent_path()) : Machine();
}

LowerOptions written_options(const Case& source) {
  LowerOptions options;
  if (const auto cache = source.find("cache")) options.cache = cache->parsed(parse_cache);
  if (const auto symbols = source.find("symbols")) {
    for (const auto& [name, value] : symbols->members()) options.symbols[name] = value.integer();
  }
  return options;
}

void apply_overrides(Experiment& experiment, const Overrides& overrides) {
  experiment.options.forced = overrides.schedule;
  if (overrides.cache) experiment.options.cache = *overrides.cache;
  for (const std::string& symbol : symbols_of(experiment)) {
    if (overrides.symbols.contains(symbol)) experiment.options.symbols[symbol] = overrides.symbols.at(symbol);
  }
  for (const auto& [name, path] : overrides.inputs) {
    if (experiment.graph.data.contains(name)) experiment.graph.data[name] = path;
  }
}

}  // namespace

Schedule read_schedule(const Field& field, bool may_have_parts) {
  std::vector<std::string> keys = {"tile", "cores", "buffers", "fuse", "l1_depth"};
  if (may_have_parts) keys.emplace_back("parts");
  field.allow_only(keys);
  Schedule schedule;
  if (const auto tile = field.find("tile")) schedule.tile = tile->integers();
  if (const auto cores = field.find("cores")) schedule.cores = cores->small_integer(1, max_cores);
  if (const auto buffers = field.find("buffers")) schedule.buffers = buffers->small_integer(1, max_buffers);
  if (const auto depth = field.find("l1_depth")) schedule.l1_depth = depth->small_integer(1, max_l1_depth);
  if (const auto fuse = field.find("fuse")) schedule.fuse = fuse->boolean();
  return schedule;
}

Experiment read_experiment(const Case& source, const Overrides& overrides) {
  if (source.file().lists_cases()) source.check_keys();
  const auto schedule = source.find("schedule");
  Experiment experiment{.graph = read_graph(source),
                        .schedule = schedule ? read_schedule(*schedule) : Schedule{},
                        .machine = overrides.machine_for(overrides.machine ? Machine() : machine_of(source)),
                        .options = written_options(source)};
  apply_overrides(experiment, overrides);
  return experiment;
}

bool Experiment::fixes_a_schedule() const {
  const auto fixes = [](const Schedule& given) { return given != Schedule{.fuse = given.fuse}; };
  return fixes(schedule) || fixes(options.forced) ||
         std::ranges::any_of(graph.function.graph().nodes,
                             [&](const Node& node) { return fixes(node.schedule) || !node.part_schedules.empty(); });
}

std::vector<std::string> symbols_of(const Experiment& experiment) {
  const std::vector<std::string> used = experiment.graph.function.symbols();
  std::set<std::string> symbols(used.begin(), used.end());
  for (const auto& [name, value] : experiment.options.symbols) symbols.insert(name);
  return {symbols.begin(), symbols.end()};
}

}  // namespace tilelab::internal
