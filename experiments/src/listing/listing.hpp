// Lowers each case to list its graph, kernels and micro-ops.
#pragma once

#include <functional>
#include <string_view>
#include <tilelab/run.hpp>
#include <vector>

namespace tilelab::internal {

/// Takes a long text piece by piece.
using Sink = std::function<void(std::string_view)>;

struct ListingOptions {
  /// Every op and micro-op, instead of one tile of each kind.
  bool all = false;
  bool json = false;
  /// A program file. With several cases, each case's name goes before the extension.
  std::filesystem::path save{};
};

/// Streams each case's graph, kernels and micro-ops. The reports hold only names, statuses, errors and warnings.
std::vector<CaseReport> list_programs(const Suite& suite, const Overrides& overrides, const ListingOptions& options,
                                      const Sink& sink);

}  // namespace tilelab::internal
