// One case, read into a graph, a schedule and a machine.
#pragma once

#include <string>
#include <tilelab/lower.hpp>
#include <tilelab/run.hpp>
#include <vector>

#include "suite/inputs.hpp"
#include "suite/suite_file.hpp"

namespace tilelab::internal {

inline constexpr std::size_t max_ops = 100'000;
/// Throws `Error` past `max_ops`.
void require_few_ops(std::size_t count);

struct WrittenGraph {
  /// The function's nodes are the file's inputs and then its ops, under the same names.
  Function function;
  /// The data source of each input.
  DataSources data{};
};

/// Reads `inputs`, `ops` and `outputs`.
WrittenGraph read_graph(const Case& source);
Schedule read_schedule(const Field& field, bool may_have_parts = false);

/// A case that has been read, with the overrides applied.
struct Experiment {
  WrittenGraph graph;
  Schedule schedule;
  Machine machine;
  LowerOptions options;

  /// Whether a tile, or a count of cores or buffers, is given anywhere.
  bool fixes_a_schedule() const;
  Program lowered() const { return lower(graph.function, schedule, machine, options); }
};

/// Ignores overrides of symbols and inputs that the case lacks. The caller must pass errors to `Case::located`.
Experiment read_experiment(const Case& source, const Overrides& overrides);

/// The symbols that a case uses or gives a value.
std::vector<std::string> symbols_of(const Experiment& experiment);

}  // namespace tilelab::internal
