// Finds the fastest cores and buffers for one tile shape, timing only what a lower bound leaves in.
#include "tuning/tile_trial.hpp"

#include <cmath>

#include "report/time_program.hpp"
#include "schedule/estimate.hpp"
#include "support/arithmetic.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t glanced_tiles = 12;
constexpr int64_t studied_tiles = 128;

int64_t effort_of_a_pass(const Tiling& tiling) {
  return tiling.expanded_ops() * (effort::pricing + (tiling.codes().empty() ? effort::expanding : 0));
}

/// How far below a sample's mean that of all tiles may lie: three standard errors, and the share of lighter tiles that
/// it could have missed.
double trust_in(const Tiling& tiling, const Workload& work) {
  if (!tiling.sampled()) return 1;
  const double tiles = real(std::ssize(tiling.codes()));
  return std::max(0.25, 1 - 3 * work.spread / std::sqrt(tiles) - 2 / tiles);
}

/// Races the schedules of one tiling.
class Racer {
 public:
  Racer(const SearchedKernel& kernel, Spent& spent) : kernel_(kernel), spent_(spent) {}

  std::optional<int64_t> cycles_of(const Choice& choice, Race race) {
    ++spent_.timed;
    if (!choice.tiling->partials())
      return cycles_of(kernel_.program, place_kernel(choice), *choice.tiling, totals_, race);
    // A split reduction's totals depend on its parts, and it adds a tensor and a kernel.
    const Program& program = kernel_.program;
    if (!extended_)
      extended_.emplace(Program{.machine = program.machine, .cache = program.cache, .tensors = program.tensors});
    extended_->tensors.resize(program.tensors.size());
    std::ranges::move(partials_of(choice), std::back_inserter(extended_->tensors));
    spent_.effort += effort::splitting;
    const Kernel first = place_kernel(choice);
    const auto least_merge = static_cast<int64_t>(least_kernel_cycles(program.machine.model()));
    std::optional<KernelTotals> totals;
    const auto cycles =
        cycles_of(*extended_, first, *choice.tiling, totals, {race.deadline - least_merge, first.cores - 1});
    if (!cycles) return std::nullopt;
    const int64_t total = *cycles + kernel_.merges->cycles_after(choice, *extended_, kernel_.residency);
    return total <= race.deadline ? std::optional(total) : std::nullopt;
  }

 private:
  std::optional<int64_t> cycles_of(const Program& program, const Kernel& kernel, const Tiling& tiling,
                                   std::optional<KernelTotals>& totals, const Race& race) {
    // Each core loads the residents, so the totals then depend on the cores.
    const bool has_residents = std::ranges::count(tiling.buffers(), BufferRole::resident, &LogicalBuffer::role) > 0;
    if (!totals || (has_residents && kernel.cores != totalled_cores_)) {
      totals = totals_of(program, kernel);
      totalled_cores_ = kernel.cores;
      spent_.effort += 2 * effort_of_a_pass(tiling);
    }
    return kernel_cycles(program, kernel, *totals, kernel_.residency, race, spent_.effort);
  }

  const SearchedKernel& kernel_;
  Spent& spent_;
  std::optional<KernelTotals> totals_;
  int totalled_cores_ = 0;
  std::optional<Program> extended_;
};

}  // namespace

TimedChoice time_choice(const SearchedKernel& kernel, const Choice& choice, Spent& spent) {
  return {choice, Racer(kernel, spent).cycles_of(choice, {}).value()};
}

struct TileTrial::Candidate {
  double estimate;
  double bound;
  Distribution distribution;
  int buffers;
  int busiest_core;
};

std::vector<LaidOut> TileTrial::laid_out(const Sampling& sampling) {
  int64_t expanded_ops = 0;
  std::vector<LaidOut> layouts = legal_layouts(kernel_.group, kernel_.program, tile_, sampling, &expanded_ops);
  spent_.effort += effort::starting_a_layout + expanded_ops * effort::expanding;
  return layouts;
}

/// Those whose lower bound is below `best`. The likeliest comes first.
std::vector<TileTrial::Candidate> TileTrial::candidates_of(const LaidOut& layout, int64_t best, bool counts) {
  const Schedule& given = kernel_.group->schedule;
  const Tiling& tiling = *layout.tiling;
  const TileGrid& grid = tiling.grid();
  const Workload work = workload_of(tiling, kernel_.program, kernel_.residency, Assumption::best_case);
  spent_.effort += effort_of_a_pass(tiling);
  const double trust = trust_in(tiling, work);
  std::vector<Candidate> candidates;
  int last_cores = 0;
  for (int cores = given.cores.value_or(1); cores <= given.cores.value_or(kernel_.program.machine.cores()); ++cores) {
    const Distribution distribution = grid.distribute(cores, kernel_.group->can_split());
    if (std::exchange(last_cores, distribution.cores) == distribution.cores) continue;
    // Buffers beyond a core's tiles would stay unused.
    const auto useful = static_cast<int>(std::min<int64_t>(max_buffers, grid.most_tiles_of_a_core(distribution)));
    const int least = std::max(layout.least_buffers, given.buffers.value_or(1));
    const int most = std::min(layout.most_buffers, given.buffers.value_or(std::max(useful, layout.least_buffers)));
    spent_.candidates += counts ? std::max(0, most - least + 1) : 0;
    spent_.effort += effort::bounding;
    if (least > most || trust * least_cycles(tiling, work, distribution, most) >= real(best)) continue;
    const std::optional<CoreDemand> busiest = busiest_core(tiling, work, distribution);
    spent_.effort += effort::pricing + (busiest ? effort::bounding * distribution.cores : 0);
    for (int buffers = least; buffers <= most; ++buffers) {
      const double bound = trust * least_cycles(tiling, work, distribution, buffers, busiest);
      if (bound >= real(best)) continue;
      candidates.push_back({estimate_cycles(tiling, work, distribution, buffers, busiest), bound, distribution, buffers,
                            busiest ? busiest->core : distribution.cores - 1});
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::estimate);
  return candidates;
}

std::vector<LaidOut> TileTrial::look(const Sampling& sampling, int64_t best) {
  std::vector<LaidOut> layouts = laid_out(sampling);
  estimate_ = bound_ = std::numeric_limits<double>::infinity();
  is_sampled_ = !layouts.empty() && layouts[0].tiling->sampled();
  for (const LaidOut& layout : layouts) {
    for (const Candidate& candidate : candidates_of(layout, best, !has_counted_)) {
      estimate_ = std::min(estimate_, candidate.estimate);
      bound_ = std::min(bound_, candidate.bound);
    }
  }
  has_counted_ = true;
  return layouts;
}

void TileTrial::glance(int64_t best) {
  if (std::exchange(has_glanced_, true)) return;
  const Group& group = *kernel_.group;
  const TileGrid grid(group.root().space(), group.full_tile(tile_), group.reduced());
  if (group.may_fit(tile_) && least_cycles_of_stores(group, grid) < real(best))
    look(sampling_of(group, glanced_tiles), best);
}

bool TileTrial::is_open(int64_t best, std::size_t most) const { return tried_ < most && bound_ < real(best); }

std::optional<TimedChoice> TileTrial::run(int64_t best, std::size_t most, int64_t most_effort,
                                          const std::function<bool()>& must_stop) {
  if (is_sampled_ && !full_effort_) {
    // Expanding a great many classes takes long, so a larger sample goes first.
    const std::vector<LaidOut> layouts = look(sampling_of(*kernel_.group, studied_tiles), best);
    if (bound_ >= real(best)) return std::nullopt;
    const int64_t ops = layouts[0].tiling->ops_to_walk();
    full_effort_ = std::min(ops, INT64_MAX >> 16) * effort::expanding * 2;
    spent_.effort += std::min<int64_t>(ops, 1 << 14) * effort::pricing;
  }
  TimedChoice fastest{.cycles = best};
  const auto is_over = [&] { return spent_.effort > most_effort || must_stop(); };
  bool is_done = spent_.effort + full_effort_.value_or(0) <= most_effort && !must_stop();
  double untimed_bound = std::numeric_limits<double>::infinity();
  for (const LaidOut& layout : is_done ? laid_out({}) : std::vector<LaidOut>()) {
    std::vector<Candidate> candidates = candidates_of(layout, fastest.cycles, false);
    for (; candidates.size() > most; candidates.pop_back())
      untimed_bound = std::min(untimed_bound, candidates.back().bound);
    is_done = is_done && race(layout, candidates, fastest, is_over);
  }
  if (is_done) {
    std::tie(tried_, bound_) = std::pair(most, untimed_bound);
  } else {
    wanted_more_than_ = most_effort;
  }
  return fastest.cycles < best ? std::optional(fastest) : std::nullopt;
}

/// Returns false if it had to stop.
bool TileTrial::race(const LaidOut& layout, const std::vector<Candidate>& candidates, TimedChoice& best,
                     const std::function<bool()>& must_stop) {
  Racer racer(kernel_, spent_);
  std::shared_ptr<const Tiling> split;
  for (const Candidate& candidate : candidates) {
    if (candidate.bound >= real(best.cycles)) continue;
    if (must_stop()) return false;
    if (!timed_.emplace(candidate.distribution.cores, candidate.buffers).second) continue;
    const bool splits = candidate.distribution.parts > 1;
    if (splits && !split) split = layout.tiling->with_partials(static_cast<int>(kernel_.program.tensors.size()));
    if (splits && !split->fits(candidate.buffers)) continue;
    const Choice choice{splits ? split : layout.tiling, candidate.distribution.cores, candidate.buffers};
    if (const auto cycles = racer.cycles_of(choice, {best.cycles - 1, candidate.busiest_core}))
      best = {choice, *cycles};
  }
  return true;
}

}  // namespace tilelab::internal
