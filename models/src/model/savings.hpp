// The changes to a model that would save most, each with its timed saving.
#pragma once

#include "model/model_files.hpp"

namespace tilelab::internal {

/// Whether `part` names a convolution's change of layout, for its result or for one of `operands`: "x" or "w".
bool changes_cube_layout(std::string_view part, std::string_view operands);

/// `regions` have been timed, and the costliest come first.
std::vector<NamedTime> find_savings(std::span<const TimedRegion> regions, double total_us, int threads);

}  // namespace tilelab::internal
