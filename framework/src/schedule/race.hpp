// Times the schedules of one tiling, each only until it has fallen behind.
#pragma once

#include "lowering/kernels.hpp"
#include "timing/l2.hpp"
#include "timing/timer.hpp"

namespace tilelab::internal {

struct RaceRules {
  /// The race is lost once its cycles exceed the deadline.
  int64_t deadline = INT64_MAX;
  /// The effort to spend, in the units of effort.hpp. A longer kernel is estimated from the first tiles of some of its
  /// cores.
  int64_t most_effort = INT64_MAX;
  /// The position, from 0 to 1, of the core that is likeliest to finish last. That core is timed first.
  double slowest = 1;
};

struct RaceResult {
  /// Includes the launch. Nothing if the race was lost.
  std::optional<int64_t> cycles{};
  double slowest = 1;
  int64_t effort = 0;
};

/// Keeps the prices of the tiling's micro-ops from one race to the next.
class Racer {
 public:
  /// `program` has the tensors of every schedule that is raced.
  Racer(const Program& program, const L2& l2) : program_(program), l2_(l2) {}

  /// Times only the choice's own kernel, not the kernel that merges a split reduction.
  RaceResult race(const Choice& choice, const RaceRules& rules);
  /// The traffic of the last race's kernel.
  const std::vector<TensorTraffic>& traffic() const { return totals_.traffic; }

 private:
  const Program& program_;
  const L2& l2_;
  KernelTotals totals_;
  /// The totals depend on the cores and the parts, if each core loads residents or stores partial results.
  std::pair<int, int64_t> totalled_{0, 1};
  /// By the count of buffers. Between races a timer holds only its prices, and must start over before any use.
  std::array<std::optional<Timer>, max_buffers + 1> timers_;
};

}  // namespace tilelab::internal
