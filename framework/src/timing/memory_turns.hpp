// One core's share of the memory, on which its loads and stores take turns in the order that they start.
//
// Micro-ops are timed in program order, in which a store comes before the next tile's load although that load often
// starts first. So time in which the share was idle stays on offer, and a transfer that started earlier fills it:
//
//   issued    starts  needs  is served
//   load 1         0    100    0..100
//   store 1      300    100  300..400    which leaves the gap 100..300
//   load 2       100    100  100..200    in that gap
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilelab::internal {

/// Every member is a cycle, as `CoreClock::for_each_time` needs.
class MemoryTurns {
 public:
  /// Returns when the share has served a transfer that starts at `start`. No later load starts before `next_load`.
  int64_t take(int64_t start, int64_t cycles, int64_t next_load) {
    if (start >= free_at_) {
      // The latest gap is kept as it was, and the earlier gaps are pushed together into one.
      const bool reachable = earlier_gaps_.to > std::max(earlier_gaps_.from, next_load);
      earlier_gaps_ =
          reachable ? Gap{earlier_gaps_.from, earlier_gaps_.to + latest_gap_.to - latest_gap_.from} : latest_gap_;
      latest_gap_ = {free_at_, start};
      free_at_ = start;
    } else {
      for (Gap* gap : {&earlier_gaps_, &latest_gap_}) {
        cycles = gap->serve(start, cycles);
        if (cycles == 0) return gap->from;
      }
    }
    free_at_ += cycles;
    // The transfer goes ahead of the last in line, whose end is already fixed. Later transfers wait for both.
    if (start < last_start_) return last_served_from_ += cycles;
    last_start_ = start;
    last_served_from_ = free_at_ - cycles;
    return free_at_;
  }

  int64_t free_at() const { return free_at_; }

  /// Cuts off the parts of gaps before `present`, which no transfer can reach, so that a steady state compares equal.
  void forget_before(int64_t present) {
    for (Gap* gap : {&earlier_gaps_, &latest_gap_}) *gap = {std::max(gap->from, present), std::max(gap->to, present)};
  }

 private:
  /// Time in which the memory was idle.
  struct Gap {
    int64_t from = 0;
    int64_t to = 0;

    /// Serves as much of a transfer as fits the gap, and returns the cycles that are left.
    int64_t serve(int64_t start, int64_t cycles) {
      const int64_t first = std::max(start, from);
      const int64_t served = std::min(to - first, cycles);
      if (served <= 0) return cycles;
      from = first + served;
      return cycles - served;
    }
  };

  int64_t free_at_ = 0;
  int64_t last_start_ = 0;
  int64_t last_served_from_ = 0;
  Gap earlier_gaps_;
  Gap latest_gap_;
};

}  // namespace tilelab::internal
