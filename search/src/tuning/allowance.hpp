// Shares a search's time among its cases and kernels, and adds up their progress.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <tilelab/run.hpp>

namespace tilelab::internal {

class Allowance {
 public:
  /// Throws `Error` for a time that is negative.
  explicit Allowance(const SearchLimits& limits = {}, int threads = 0);

  /// The allowance of one of `parts` parts, of which `left` haven't begun: an equal share of the time that remains.
  Allowance part(int64_t left, int64_t parts) const;
  /// Like `part`, for parts that run at once, one on each thread.
  Allowance parallel_part(int64_t left, int64_t parts) const;
  /// The share that is used up, from 0 to 1: of the time limit if there is one, and otherwise of a fixed effort.
  double used(int64_t effort) const;
  /// How much more effort may follow `effort`. With a time limit, it is estimated from the time that remains.
  int64_t effort_left(int64_t effort) const;
  int threads() const { return threads_; }
  /// Reports to the progress callback that `share` of this part is done.
  void reach(double share);

 private:
  using Clock = std::chrono::steady_clock;
  struct Whole {
    SearchLimits limits;
    std::mutex mutex{};
    double done = 0;
  };

  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  std::shared_ptr<Whole> whole_;
  Clock::time_point start_ = Clock::now();
  std::optional<double> seconds_;
  int threads_;
  double weight_ = 1;
  double reached_ = 0;
};

}  // namespace tilelab::internal
