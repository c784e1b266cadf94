// Lowers each case to list its graph, kernels and micro-ops.
#pragma once

#include <functional>
#include <string_view>
#include <tilelab/listing.hpp>
#include <vector>

namespace tilelab::internal {

/// Takes a long text piece by piece.
using Sink = std::function<void(std::string_view)>;

/// A format whose sink is empty is not written.
struct ListingSinks {
  Sink text{};
  Sink json{};
};

/// Streams each case's graph, kernels and micro-ops. The reports hold only names, statuses, errors and warnings.
std::vector<CaseReport> list_programs(const Suite& suite, const Overrides& overrides, const ListingOptions& options,
                                      const ListingSinks& sinks);

}  // namespace tilelab::internal
