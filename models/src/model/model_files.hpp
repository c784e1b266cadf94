// Writes a model's page, its regions as a suite, and their CSV.
#pragma once

#include "model/region_case.hpp"
#include "suite/experiment.hpp"

namespace tilelab::internal {

/// A region's report, with what its page and its saved case are made from.
struct TimedRegion {
  const CountedCase* source;
  Experiment experiment;
  RegionReport report;
  Program program{};
};

/// Writes those that `options` asks for. `regions` are the report's in its order, after those that failed.
void write_model_files(const ModelReport& report, const std::vector<TimedRegion>& regions, const ModelOptions& options);

}  // namespace tilelab::internal
