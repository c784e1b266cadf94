// The changes to a model that would save most, each with its timed saving.
#pragma once

#include "model/model_files.hpp"

namespace tilelab::internal {

/// `regions` have been timed, and the dearest come first.
std::vector<NamedTime> find_savings(std::span<const TimedRegion> regions, double total_us, int threads);

}  // namespace tilelab::internal
