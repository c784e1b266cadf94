// Ranks a sweep's points.
#pragma once

#include <span>
#include <tilelab/sweep.hpp>

namespace tilelab::internal {

using SweepPoints = std::span<const SweepPoint>;

/// The runs of neighbouring points that share a machine and symbols. Cycles are comparable only within a run.
std::vector<SweepPoints> problems_of(const SweepCase& swept);
/// The earliest point of each distinct schedule that fits, fastest first. Illegal points count only if none is legal.
std::vector<const SweepPoint*> ranked_schedules(SweepPoints problem);

/// The fastest legal point or, if there is none, the fastest that fits.
std::optional<std::size_t> best_point(SweepPoints points);
/// The rank of the case's default point among its problem's schedules, or 0 if there is no default point that fits.
int64_t rank_of_default(const SweepCase& swept);

}  // namespace tilelab::internal
