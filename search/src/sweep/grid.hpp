// A sweep's lists of values, the point at each index of their product, and its time.
#pragma once

#include <tilelab/sweep.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

inline constexpr int64_t max_sweep_points = 10'000'000;

struct SweptMachine {
  std::string label;
  Machine machine;
};

/// What one point puts in place of the experiment's own settings.
struct SweepSetting {
  const SweptMachine* machine = nullptr;
  Bindings symbols{};
  Schedule schedule{};
};

/// The lists whose Cartesian product is a sweep. An empty list isn't swept.
struct SweepGrid {
  /// Never empty.
  std::vector<SweptMachine> machines{};
  bool sweeps_machine = false;
  std::map<std::string, std::vector<int64_t>> symbols{};
  std::vector<std::vector<int64_t>> tiles{};
  /// In place of `tiles`: the sizes on each axis.
  std::vector<std::vector<int64_t>> tile_axes{};
  std::vector<int64_t> cores{};
  std::vector<int64_t> buffers{};
  /// One more point after the product: the experiment's own schedule, with only these settings forced. The lists can't
  /// express it, as each kernel has its own tile and cores. Only for a grid of one machine and one set of symbols.
  std::optional<Schedule> default_schedule{};

  /// Throws `Error` past `max_sweep_points`.
  int64_t size() const;
  /// The last list varies fastest, so the points of one machine and one set of symbols are neighbours.
  SweepSetting at(int64_t index) const;
};

/// Reads the `sweep` key, or chooses a grid that ends with the default schedule. An overridden setting isn't swept.
SweepGrid read_sweep_grid(const Case& source, const Experiment& experiment, const Overrides& overrides);

/// Whole-rank tiles and core counts for the experiment's slowest kernel.
SweepGrid automatic_grid(const Experiment& experiment);

struct TimedPoint {
  SweepPoint point;
  std::string advice{};
  std::vector<std::string> warnings{};
};

/// A schedule that doesn't fit, faults or mismatches gives a point that says so. Only unreadable data throws.
TimedPoint time_point(Experiment experiment, const SweepSetting& setting, const SweepOptions& options);

}  // namespace tilelab::internal
