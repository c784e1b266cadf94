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

/// An input or an op, as the file spells it.
struct Statement {
  std::string out;
  Value value;
  /// Empty for an input.
  std::string op{};
  std::vector<std::string> in{};
  std::optional<Scalar> number{};
  Attributes attributes{};
  /// The place of `number` among the inputs.
  int number_at = 0;
};

struct WrittenGraph {
  Function function;
  /// The inputs, then the ops.
  std::vector<Statement> statements{};
  std::vector<std::string> outputs{};
  /// One for each input.
  DataSources data{};

  /// Of an input or a result that the graph has.
  const Value& value_of(std::string_view name) const;
};

/// Reads `inputs`, `ops` and `outputs`.
WrittenGraph read_graph(const Case& source);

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

/// Overrides for symbols and inputs that the case doesn't have are passed over. Errors still need `Case::located`.
Experiment read_experiment(const Case& source, const Overrides& overrides);

/// The symbols that a case uses or gives a value.
std::vector<std::string> symbols_of(const Experiment& experiment);

}  // namespace tilelab::internal
