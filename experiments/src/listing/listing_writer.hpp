// What the text and JSON listings share.
#pragma once

#include <algorithm>
#include <memory>

#include "listing/listing.hpp"
#include "suite/experiment.hpp"

namespace tilelab::internal {

/// How many of `count` statements, kernels or micro-ops of one tile a listing shows.
constexpr std::size_t shown_of(std::size_t count, bool all) { return all ? count : std::min<std::size_t>(count, 100); }

/// All that can fail in a case's listing, done before any of it is written.
struct LoweredCase {
  WrittenGraph graph;
  /// One for each of the graph's statements that is shown.
  std::vector<TensorType> types;
  Program program;
  Report report;
};

/// One format of the listing.
class ListingWriter {
 public:
  virtual ~ListingWriter() = default;
  virtual void add(const LoweredCase& lowered) = 0;
  virtual void add_failure(const CaseReport& /*failure*/) {}
  virtual void finish() {}
};

std::unique_ptr<ListingWriter> text_listing(const Sink& sink, bool all);
std::unique_ptr<ListingWriter> json_listing(const Sink& sink, bool all);

}  // namespace tilelab::internal
