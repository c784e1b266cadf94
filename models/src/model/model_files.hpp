// Writes a model's page, its regions as a suite, and their CSV.
#pragma once

#include "model/timed_region.hpp"

namespace tilelab::internal {

/// Writes those that `options` asks for. `regions` are the report's in its order, after those that failed.
void write_model_files(const ModelReport& report, const std::vector<const TimedRegion*>& regions,
                       const ModelOptions& options);

}  // namespace tilelab::internal
