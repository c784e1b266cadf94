// Tunes a graph that has a schedule of its own.
#pragma once

#include <tilelab/tune.hpp>

#include "tuning/allowance.hpp"

namespace tilelab::internal {

/// As `tune`, for a graph that comes with a schedule. Only the schedule's `fuse` counts.
Tuned tune_graph(const Function& function, const Schedule& schedule, const Machine& machine,
                 const LowerOptions& options, const Allowance& allowance = Allowance());

}  // namespace tilelab::internal
