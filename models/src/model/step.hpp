// Follows a model's tensors from region to region: which are in the L2, and how long each takes up memory.
#pragma once

#include <tilelab/machine.hpp>

#include "model/regions.hpp"

namespace tilelab::internal {

struct RegionInput {
  /// The share of the input that earlier regions left in the L2, in quarters, so that like layers stay equal.
  double cached = 0;
  bool is_weight = false;
};

/// One occurrence of a region.
struct Visit {
  Region region;
  /// The region's inputs, by the model's tensor names.
  std::map<std::string, RegionInput> inputs{};
  /// The memory in use when the visit starts.
  int64_t live_bytes = 0;
  /// The region's index among the distinct regions.
  std::size_t distinct = 0;
};

struct Step {
  std::vector<Visit> visits;
  int64_t resident_bytes = 0;
};

Step walk_step(const ModelGraph& model, const Machine& machine);

}  // namespace tilelab::internal
