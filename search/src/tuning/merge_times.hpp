// Times the kernels that merge a split reduction's partial results.
#pragma once

#include <map>
#include <mutex>

#include "lowering/kernels.hpp"

namespace tilelab::internal {

/// For one reduction. Scheduling a merge takes milliseconds, and thousands of schedules share a few dozen merges.
/// That work is no part of a search's effort, as which trial does it depends on the host's threads.
class MergeTimes {
 public:
  /// `program` ends with the tensor of the partial results. Any thread may call it.
  int64_t cycles_after(const Choice& split, const Program& program, const L2Hits& residency);

 private:
  std::mutex mutex_;
  /// By the parts and the cores of the split.
  std::map<std::pair<int64_t, int>, int64_t> cycles_;
};

}  // namespace tilelab::internal
