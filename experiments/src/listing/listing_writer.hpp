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

/// All that can fail in a case's listing, done before any of it is written.
struct LoweredCase {
  WrittenGraph graph;
  /// One for each of the graph's nodes that is shown.
  std::vector<TensorType> types;
  Program program;
  Report report;
};

void list_as_text(const LoweredCase& lowered, bool all, const Sink& sink);
void list_as_json(const LoweredCase& lowered, bool all, const Sink& sink);

/// The start of an object with the members of `head`, which has some, and then of a list under `key`. So a long list
/// can be written without being held.
std::string open_list(const Json& head, std::string_view key);

}  // namespace tilelab::internal
