// Shares a search's time among its cases and kernels, and adds up their progress.
#include "tuning/allowance.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/parallel.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {

Allowance::Allowance(const SearchLimits& limits, int threads)
    : whole_(std::make_shared<Whole>()), seconds_(limits.seconds), threads_(threads) {
  if (seconds_ && !(*seconds_ >= 0)) throw Error(option_name("budget"), "it must be 0 or more seconds.");
  whole_->limits = limits;
}

Allowance Allowance::part(int64_t left, int64_t parts) const {
  Allowance own = *this;
  own.start_ = Clock::now();
  if (seconds_) own.seconds_ = (*seconds_ - elapsed()) / real(left);
  own.weight_ /= real(parts);
  own.reached_ = 0;
  return own;
}

Allowance Allowance::parallel_part(int64_t left, int64_t parts) const {
  return part(ceil_div(left, threads_used(threads_)), parts);
}

double Allowance::used(int64_t effort) const {
  if (whole_->limits.stop != nullptr && *whole_->limits.stop) return 1;
  if (!seconds_) return std::min(1.0, real(effort) / real(effort::of_a_search));
  return *seconds_ > 0 ? std::min(1.0, elapsed() / *seconds_) : 1;
}

int64_t Allowance::effort_left(int64_t effort) const {
  if (!seconds_) return std::max<int64_t>(0, effort::of_a_search - effort);
  constexpr double longest = 1e9;
  return static_cast<int64_t>(std::clamp(*seconds_ - elapsed(), 0.0, longest) * real(effort::per_second));
}

void Allowance::reach(double share) {
  if (!whole_->limits.progress || share <= reached_) return;
  const std::scoped_lock lock(whole_->mutex);
  whole_->done += weight_ * (share - reached_);
  reached_ = share;
  whole_->limits.progress(std::min(1.0, whole_->done));
}

}  // namespace tilelab::internal
