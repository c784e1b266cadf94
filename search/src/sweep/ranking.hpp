// Ranks a sweep's points.
#pragma once

#include <span>
#include <tilelab/sweep.hpp>

namespace tilelab::internal {

using SweepPoints = std::span<const SweepPoint>;

/// The runs of neighbours that share a machine and symbols. Only within one are cycles worth comparing.
std::vector<SweepPoints> problems_of(const SweepCase& swept);
/// The earliest point of each distinct schedule that fits, fastest first. Illegal ones count only if none is legal.
std::vector<const SweepPoint*> ranked_schedules(SweepPoints problem);

/// The fastest legal point or, if there is none, the fastest that fits.
std::optional<std::size_t> best_point(SweepPoints points);
/// Where the case's default point stands among the schedules of its problem, or 0 if it has none that fits.
int64_t rank_of_default(const SweepCase& swept);

}  // namespace tilelab::internal
