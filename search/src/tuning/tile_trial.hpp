// Finds the fastest cores and buffers for one tile shape, timing only what a lower bound leaves in.
#pragma once

#include <limits>
#include <set>
#include <utility>

#include "lowering/kernels.hpp"
#include "schedule/layouts.hpp"
#include "tuning/merge_times.hpp"

namespace tilelab::internal {

/// The kernel whose schedule is sought. `program` has the kernels before it.
struct SearchedKernel {
  std::shared_ptr<const Group> group;
  const Program& program;
  L2Hits residency;
  std::shared_ptr<MergeTimes> merges = std::make_shared<MergeTimes>();
};

struct TimedChoice {
  Choice choice{};
  int64_t cycles = INT64_MAX;
};

/// What a search has spent.
struct Spent {
  /// In the units of timing/effort.hpp.
  int64_t effort = 0;
  int64_t candidates = 0;
  int64_t timed = 0;
};

/// The cycles of a schedule.
TimedChoice time_choice(const SearchedKernel& kernel, const Choice& choice, Spent& spent);

/// What is known of one tile shape. Trials don't affect each other, so threads can take one each.
class TileTrial {
 public:
  TileTrial(const SearchedKernel& kernel, const Shape& tile) : kernel_(kernel), tile_(tile) {}

  /// Sets the estimate and the bound from a few tiles, the first time. `best` is the cycles to beat.
  void glance(int64_t best);
  double estimate() const { return estimate_; }
  /// Whether `run` has anything left to do.
  bool is_open(int64_t best, std::size_t most) const;

  /// Times the likeliest `most` schedules, and returns the fastest if it beats `best`. It leaves off rather than spend
  /// more than `most_effort`, or once `must_stop` says so.
  std::optional<TimedChoice> run(int64_t best, std::size_t most, int64_t most_effort,
                                 const std::function<bool()>& must_stop);
  /// The most effort that it has left off at, or 0.
  int64_t wanted_more_than() const { return wanted_more_than_; }

  /// Since the last call.
  Spent take_spent() { return std::exchange(spent_, {}); }

 private:
  struct Candidate;

  std::vector<LaidOut> laid_out(const Sampling& sampling);
  std::vector<Candidate> candidates_of(const LaidOut& layout, int64_t best, bool counts);
  /// Narrows the estimate and the bound. Returns the layouts that it took them from.
  std::vector<LaidOut> look(const Sampling& sampling, int64_t best);
  bool race(const LaidOut& layout, const std::vector<Candidate>& candidates, TimedChoice& best,
            const std::function<bool()>& must_stop);

  const SearchedKernel& kernel_;
  Shape tile_;
  bool has_glanced_ = false;
  bool is_sampled_ = false;
  bool has_counted_ = false;
  double estimate_ = std::numeric_limits<double>::infinity();
  /// No schedule that is still to be timed is faster.
  double bound_ = std::numeric_limits<double>::infinity();
  /// Of expanding all its classes, once a larger sample has told it.
  std::optional<int64_t> full_effort_;
  int64_t wanted_more_than_ = 0;
  std::size_t tried_ = 0;
  /// Each a count of cores and one of buffers.
  std::set<std::pair<int, int>> timed_;
  Spent spent_;
};

}  // namespace tilelab::internal
