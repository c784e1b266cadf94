// The one search for a kernel's schedule. The default schedule is what it finds first, and `tune` lets it go on.
#pragma once

#include "lowering/kernels.hpp"
#include "timing/l2.hpp"

namespace tilelab::internal {

/// Where a kernel would run: after the kernels that left this L2. The search adds tensors to `program` for a while.
struct Setting {
  Program& program;
  const L2& l2;
};

/// What lets a search go on past the default schedule, and what it then did.
struct Budget {
  /// The effort that the search may still spend after `spent`, in the units of timing/effort.hpp.
  std::function<int64_t(int64_t spent)> left;
  /// How many schedules got a bound, and how many of them were then worth timing.
  int64_t candidates = 0;
  int64_t timed = 0;
  /// The budget ran out while schedules were left to try.
  bool is_cut_short = false;
};

struct PricedChoice {
  Choice choice{};
  /// Includes the kernel that merges a split reduction. Estimated from some of the tiles in a long kernel, and 0 if the
  /// schedule wasn't timed.
  int64_t cycles = 0;
};

/// Completes the group's schedule. The result is legal unless a given tile fits no legal way. Throws `Error` if what
/// the schedule fixes doesn't fit at all. Unless `wants_price`, a schedule that leaves no choice isn't timed.
PricedChoice choose_schedule(const std::shared_ptr<const Group>& group, const Setting& setting,
                             bool wants_price = false, Budget* budget = nullptr);

/// Appends the choice's kernel, and runs it on `l2`. A split reduction also appends its partial results, and a kernel
/// that merges them.
void append_kernels(Program& program, L2& l2, const Choice& choice);

}  // namespace tilelab::internal
