// Times the schedules of one tiling, each only until it has fallen behind.
#include "schedule/race.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "support/arithmetic.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {
namespace {

/// A core's cycles. Timing stops after `most_effort`, and the pace of its later half is extrapolated to the remaining
/// tiles.
int64_t time_core(const KernelLoops& loops, int core, Timer& timer, const CoreClock& clock, int64_t deadline,
                  int64_t most_effort) {
  const int64_t all_tiles = loops.distribution.first_tile(core + 1) - loops.distribution.first_tile(core);
  const int64_t start = timer.walking_effort();
  int64_t tiles = 0;
  std::pair<int64_t, int64_t> half_way;
  ReadWith reader([&](TileRun run) {
    // A long run is timed in pieces, so that the walk can end inside it.
    const int64_t piece = most_effort == INT64_MAX ? run.count : 12;  // a multiple of every count of slots
    for (int64_t left = run.count; left > 0; left -= run.count, run.offset = run.offset_of(run.count)) {
      run.count = std::min(left, piece);
      if (!timer.read(run) || clock.end() > deadline) return false;
      if (run.is_tile) tiles += run.count;
      const int64_t spent = timer.walking_effort() - start;
      if (spent <= most_effort / 2 || tiles <= max_buffers) half_way = {tiles, clock.end()};
      if (spent > most_effort && tiles >= half_way.first + 2 * max_buffers && 2 * tiles < all_tiles) return false;
    }
    return true;
  });
  if (loops.walk(core, reader) || clock.end() > deadline) return clock.end();
  const double pace = real(clock.end() - half_way.second) / real(tiles - half_way.first);
  return clock.end() + std::llround(pace * real(all_tiles - tiles));
}

}  // namespace

RaceResult Racer::race(const Choice& choice, const RaceRules& rules) {
  const Tiling& tiling = *choice.tiling;
  const Kernel kernel = place_kernel(choice);
  RaceResult result{.effort = effort::starting_a_race};
  const bool has_residents = std::ranges::count(tiling.buffers(), BufferRole::resident, &LogicalBuffer::role) > 0;
  const std::pair sharing(has_residents || tiling.partials() ? kernel.cores : 0, choice.distribution().parts);
  // The traffic changes only slightly with the cores, so it is recounted only for a race that times every tile.
  if (totals_.traffic.empty()) totals_.traffic = tiling.traffic();
  if (totalled_ != sharing && rules.most_effort == INT64_MAX) {
    totals_.traffic = traffic_of(*kernel.loops);
    totalled_ = sharing;
    for (std::optional<Timer>& timer : timers_) timer.reset();
    result.effort += tiling.expanded_ops() * effort::pricing;
  }

  KernelTiming timing(program_, kernel, totals_, l2_.residency(totals_.traffic));
  std::optional<Timer>& timer = timers_[choice.buffers];
  if (!timer) timer.emplace(timing);
  timer->start_over(timing, rules.most_effort == INT64_MAX);
  const int64_t deadline = rules.deadline - timing.launch;
  const int first = static_cast<int>(std::lround(rules.slowest * (kernel.cores - 1)));
  // The last core has the most tiles. Steps that share no factor with the count spread the others evenly.
  int step = std::max(1, kernel.cores * 5 / 8);
  while (std::gcd(step, kernel.cores) > 1) ++step;
  int64_t slowest = -1;
  constexpr int least_cores = 6;
  // A core whose twin was timed counts as if it had been timed too.
  std::vector<int64_t> efforts(kernel.cores);
  int64_t saved = 0;
  bool is_first_signed = false;
  for (int turn = -1; turn < kernel.cores && slowest <= deadline; ++turn) {
    const int core = turn < 0 ? first : (kernel.cores - 1 + turn * step) % kernel.cores;
    if (turn >= 0 && core == first) continue;
    if (turn >= least_cores && timer->walking_effort() + saved > rules.most_effort) break;
    // Most races are lost on the first core, so its signature for finding twins is computed only afterwards.
    if (turn >= 0 && !std::exchange(is_first_signed, true)) timer->twin_of(first);
    if (const int twin = turn < 0 ? core : timer->twin_of(core); twin != core) {
      saved += efforts[twin];
      continue;
    }
    const int64_t before = timer->walking_effort();
    const int64_t cycles = time_core(*kernel.loops, core, *timer, timing.clocks[core], deadline,
                                     rules.most_effort == INT64_MAX ? INT64_MAX : rules.most_effort / least_cores);
    efforts[core] = timer->walking_effort() - before;
    if (cycles > slowest) std::tie(slowest, result.slowest) = std::pair(cycles, share(core, kernel.cores - 1));
  }
  result.effort += timer->effort();
  if (slowest <= deadline) result.cycles = timing.launch + slowest;
  return result;
}

}  // namespace tilelab::internal
