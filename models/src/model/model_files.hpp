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
  /// The names of the region's inputs that are weights.
  std::set<std::string> weights{};
};

/// Writes the files that `options` asks for. `regions` has the failed regions, and then the report's regions in order.
/// The page also plots the `earlier` sizes of the model.
void write_model_files(const ModelReport& report, const std::vector<TimedRegion>& regions, const ModelOptions& options,
                       std::span<const ModelReport> earlier);

}  // namespace tilelab::internal
