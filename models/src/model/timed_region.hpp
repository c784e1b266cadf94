// Lowers or tunes one region of a model, and times it.
#pragma once

#include <tilelab/model.hpp>

#include "suite/experiment.hpp"
#include "tuning/allowance.hpp"

namespace tilelab::internal {

/// A region's report, with what its page and its saved case are made from.
struct TimedRegion {
  RegionReport report;
  const Case* source = nullptr;
  std::optional<Experiment> experiment{};
  Program program{};
};

/// Fills in all but the report's `ops` and `nodes`. If it can't be lowered, the report's `run` has the error.
void time_region(const Case& source, const Overrides& overrides, bool tunes, Allowance allowance, TimedRegion& region);

}  // namespace tilelab::internal
