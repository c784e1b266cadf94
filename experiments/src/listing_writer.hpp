#pragma once

#include <memory>
#include <tilelab/internal/experiment.hpp>
#include <tilelab/internal/listing.hpp>

namespace tilelab::internal {

/// All that can fail in a case's listing, done before any of it is written.
struct LoweredCase {
  WrittenGraph graph;
  /// One for each of the graph's statements.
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
