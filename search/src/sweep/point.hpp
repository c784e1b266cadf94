// Times one point of a sweep, and verifies it if asked.
#pragma once

#include "sweep/grid.hpp"

namespace tilelab::internal {

struct TimedPoint {
  SweepPoint point;
  std::string advice{};
  std::vector<std::string> warnings{};
};

/// A schedule that doesn't fit, faults or mismatches gives a point that says so. Only unreadable data throws.
TimedPoint time_point(const Experiment& experiment, const SweepSetting& setting, const SweepOptions& options);

}  // namespace tilelab::internal
