// Lists each case's graph, kernels and micro-ops, as `tilelab lower` does.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

struct ListingOptions {
  /// Lists every op and micro-op, instead of the loops.
  bool all = false;
  /// The program file to write. With several cases, each case's name goes before the extension.
  std::filesystem::path save{};
  /// Saves a line for each micro-op that runs, instead of the loops.
  bool unroll = false;
};

/// What the command prints, without and with `--json`.
struct Listing {
  std::string text{};
  std::string json{};
};

/// Throws `Error` if a case can't be lowered.
Listing listing(const Suite& suite, const Overrides& overrides = {}, const ListingOptions& options = {});

}  // namespace tilelab
