// Finds the fastest layout, cores and buffers for one tile shape, timing only the schedules that the bound can't rule
// out.
#pragma once

#include <map>

#include "schedule/layouts.hpp"
#include "schedule/race.hpp"
#include "schedule/search.hpp"

namespace tilelab::internal {

/// A schedule, and what ranks it among others.
struct Rating {
  /// How many of the cores that the user asked for stay idle. Using them ranks above speed.
  int64_t idle_cores = INT64_MAX;
  /// Code that hardly repeats can take minutes to simulate, so such a tile ranks below any that simulates quickly.
  bool is_slow_to_simulate = true;
  PricedChoice priced{.cycles = INT64_MAX};

  bool fits() const { return priced.choice.tiling != nullptr; }
  bool operator<(const Rating& other) const {
    return std::tie(idle_cores, is_slow_to_simulate, priced.cycles) <
           std::tie(other.idle_cores, other.is_slow_to_simulate, other.priced.cycles);
  }
};

enum class Depth : std::uint8_t {
  rough,       ///< A few counts of cores, each with all the buffers that fit.
  fine,        ///< Every count of cores that shortens the longest core's work, and of buffers.
  exhaustive,  ///< Every schedule, timed to its last tile.
};

/// Rates the tile shapes of one kernel.
class TileTrials {
 public:
  TileTrials(const Group& group, const Setting& setting, Budget* budget)
      : group_(group), setting_(setting), budget_(budget) {}

  /// The best schedule for these layouts of a tile, within `capacity` bytes of UB. The rating's `fits()` is false
  /// unless the schedule is about as good as `rival`, or better.
  Rating rate(const Layouts& layouts, int64_t capacity, const Rating& rival, Depth depth);
  /// The only schedule, if the group's schedule and `layouts` leave no choice.
  std::optional<Choice> only_choice(const Layouts& layouts, int64_t capacity) const;

  void spend(int64_t effort) { spent_ += effort; }
  int64_t spent() const { return spent_; }

 private:
  std::vector<Choice> ladder_of(const std::shared_ptr<const Tiling>& tiling, int64_t capacity, Depth depth) const;
  std::optional<int64_t> cycles_of(const Choice& choice, Racer& racer, int64_t deadline, Depth depth);
  std::optional<int64_t> race(const Choice& choice, Racer& racer, int64_t deadline, Depth depth);
  int64_t merge_cycles(const Choice& split, const Racer& racer);

  const Group& group_;
  const Setting& setting_;
  Budget* budget_;
  int64_t spent_ = 0;
  /// The position, from 0 to 1, of the last winner's slowest core.
  double slowest_ = 1;
  /// The merge's cycles, by the parts and the cores of a split. Thousands of schedules share a few dozen merges.
  std::map<std::pair<int64_t, int>, int64_t> merges_;
};

}  // namespace tilelab::internal
