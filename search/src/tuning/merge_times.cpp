// Times the kernels that merge a split reduction's partial results.
#include "tuning/merge_times.hpp"

#include "report/time_program.hpp"

namespace tilelab::internal {

int64_t MergeTimes::cycles_after(const Choice& split, const Program& program, const L2Hits& residency) {
  const Distribution distribution = split.distribution();
  const std::pair key(distribution.parts, distribution.cores);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = cycles_.find(key); known != cycles_.end()) return known->second;
  }
  const Kernel merge = merging_kernel(split, program);
  int64_t effort = 0;
  const int64_t cycles = kernel_cycles(program, merge, totals_of(program, merge), residency, {}, effort).value();
  const std::scoped_lock lock(mutex_);
  return cycles_[key] = cycles;
}

}  // namespace tilelab::internal
