// What the text and JSON listings share.
#pragma once

#include <algorithm>

#include "graph/graph.hpp"
#include "listing/listing.hpp"
#include "suite/experiment.hpp"
#include "suite/graph_writer.hpp"

namespace tilelab::internal {

/// How many of `count` nodes, kernels or micro-ops of one tile a listing shows.
constexpr std::size_t shown_of(std::size_t count, bool all) { return all ? count : std::min<std::size_t>(count, 100); }

/// The results of every step of a case's listing that can fail. They are computed before any text is written.
struct LoweredCase {
  WrittenGraph graph;
  /// The type of each graph node that is shown.
  std::vector<TensorType> types;
  Program program;
  Report report;
};

void list_as_text(const LoweredCase& lowered, bool all, const Sink& sink);
void list_as_json(const LoweredCase& lowered, bool all, const Sink& sink);

/// Opens a JSON object with the members of `head`, which must not be empty, and then opens a list under `key`. A long
/// list can then be streamed.
std::string open_list(const Json& head, std::string_view key);

}  // namespace tilelab::internal
