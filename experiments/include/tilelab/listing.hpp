// Lists each case's graph, kernels and micro-ops, as `tilelab lower` does.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

struct ListingOptions {
  /// Every op and micro-op, instead of one tile of each kind.
  bool all = false;
  bool json = false;
  /// A program file. With several cases, each case's name goes before the extension.
  std::filesystem::path save{};
};

/// Throws `Error` if a case can't be lowered.
std::string listing(const Suite& suite, const Overrides& overrides = {}, const ListingOptions& options = {});

}  // namespace tilelab
