// Searches one kernel's tiles, cores and buffers, timing only those that a lower bound leaves in.
#include "tuning/kernel_search.hpp"

#include <set>
#include <utility>

#include "analysis/kernel_totals.hpp"
#include "schedule/tile_candidates.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

class KernelSearch {
 public:
  KernelSearch(const std::shared_ptr<const Group>& group, Program& program, L2Hits residency, Tuning& tuning)
      : group_(group),
        given_(group->schedule),
        space_(group->free_space()),
        program_(program),
        machine_(program.machine.model()),
        partials_(static_cast<int>(program.tensors.size())),
        residency_(std::move(residency)),
        tuning_(tuning) {
    residency_.entries.push_back({partials_, 1, program.cache == Cache::warm ? 1 : machine_.l2_write_lag.value});
    best_hits_ = residency_;
    for (L2Hits::Entry& entry : best_hits_.entries) {
      if (group->may_read_twice(entry.tensor)) entry.read = 1;
    }
  }

  Choice run() {
    best_ = choose_schedule(group_, program_, program_.machine.cores());
    std::optional<KernelTotals> totals;
    best_cycles_ = cycles_of(best_, totals).value();
    if (!given_.tile.empty()) {
      try_tile(best_tile());
      return best_;
    }
    // Climbing first finds a good schedule early, which then prunes most of the grid.
    climb();
    const int64_t most_elements = program_.machine.ub_bytes() / bytes_of(Shape::filled(space_.rank(), 1));
    for_each_row_tile(space_, most_elements, [&](const Shape& tile) { try_tile(tile); });
    for_each_power_of_two_tile(space_, most_elements, [&](const Shape& tile) { try_tile(tile); });
    climb();
    return best_;
  }

 private:
  struct Candidate {
    double estimate;
    double bound;
    Distribution distribution;
    int buffers;
  };

  Shape best_tile() const { return fit_tile(best_.tiling->grid().tile(), space_); }
  int64_t bytes_of(const Shape& tile) const { return volume(group_->full_tile(tile)) * group_->tile_element_size(); }

  void climb() {
    for (int64_t before = INT64_MAX; best_cycles_ < before;) {
      before = best_cycles_;
      const Shape from = best_tile();
      try_tile(from);
      for (const Shape& tile : neighbouring_tiles(space_, from)) try_tile(tile);
    }
  }

  /// Each result tile takes a store, whose buffer waits out its latency, so too many of them lose before anything is
  /// expanded.
  bool is_plainly_worse(const Shape& tile) const {
    const TileGrid grid(space_, tile, group_->reduced());
    return grid.tiles() > max_tiles || bytes_of(tile) > program_.machine.ub_bytes() ||
           launch_cost(machine_, 1).cycles + real(ceil_div(grid.result_tiles(), program_.machine.cores())) *
                                                 machine_.store.latency.value / max_buffers >=
               real(best_cycles_);
  }

  /// Those whose lower bound, times `trust`, is below the best so far. The likeliest comes first.
  std::vector<Candidate> candidates_of(const LaidOut& layout, double trust) const {
    std::vector<Candidate> candidates;
    const Tiling& tiling = *layout.tiling;
    const TileGrid& grid = tiling.grid();
    const Workload work = workload_of(tiling, program_, best_hits_, Assumption::best_case);
    int last_cores = 0;
    for (int cores = given_.cores.value_or(1); cores <= given_.cores.value_or(program_.machine.cores()); ++cores) {
      const Distribution distribution = grid.distribute(cores, group_->can_split());
      if (std::exchange(last_cores, distribution.cores) == distribution.cores) continue;
      // Buffers beyond a core's tiles would stay unused.
      const auto useful = static_cast<int>(std::min<int64_t>(max_buffers, grid.most_tiles_of_a_core(distribution)));
      for (int buffers = std::max(layout.least_buffers, given_.buffers.value_or(1));
           buffers <= std::min(layout.most_buffers, given_.buffers.value_or(std::max(useful, layout.least_buffers)));
           ++buffers) {
        if (!tiling.sampled()) ++tuning_.candidates;
        const double bound = least_cycles(tiling, work, machine_, distribution, buffers);
        if (bound * trust >= real(best_cycles_)) continue;
        candidates.push_back(
            {estimate_cycles(tiling, work, machine_, distribution, buffers), bound, distribution, buffers});
      }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::estimate);
    return candidates;
  }

  void try_tile(const Shape& tile) {
    if (!seen_.emplace(tile.begin(), tile.end()).second || is_plainly_worse(tile)) return;
    // Expanding a great many classes takes long, so a sample, trusted only so far, goes first.
    constexpr int64_t sample = 128;
    constexpr double trust_in_a_sample = 0.8;
    std::vector<LaidOut> layouts = legal_layouts(group_, program_, tile, sample);
    if (!layouts.empty() && layouts[0].tiling->sampled()) {
      if (std::ranges::all_of(layouts,
                              [&](const LaidOut& layout) { return candidates_of(layout, trust_in_a_sample).empty(); }))
        return;
      layouts = legal_layouts(group_, program_, tile);
    }
    for (const LaidOut& layout : layouts) try_layout(layout);
  }

  void try_layout(const LaidOut& layout) {
    const std::shared_ptr<const Tiling>& tiling = layout.tiling;
    std::shared_ptr<const Tiling> split;
    std::optional<KernelTotals> whole_totals;
    for (const Candidate& candidate : candidates_of(layout, 1)) {
      if (candidate.bound >= real(best_cycles_)) continue;
      const bool splits = candidate.distribution.parts > 1;
      if (splits && !split) split = tiling->with_partials(partials_);
      if (splits && !split->fits(candidate.buffers)) continue;
      const Choice choice{splits ? split : tiling, candidate.distribution.cores, candidate.buffers};
      std::optional<KernelTotals> split_totals;
      if (const auto cycles = cycles_of(choice, splits ? split_totals : whole_totals)) {
        best_ = choice;
        best_cycles_ = *cycles;
      }
    }
  }

  /// Nothing unless it beats the best so far. `totals` is that of the choice's first kernel, and is made if absent.
  std::optional<int64_t> cycles_of(const Choice& choice, std::optional<KernelTotals>& totals) {
    ++tuning_.timed;
    const auto first = static_cast<int>(program_.kernels.size());
    append_kernels(program_, choice);
    std::optional<int64_t> total = 0;
    for (int index = first; index < std::ssize(program_.kernels) && total; ++index) {
      const Kernel& kernel = program_.kernels[index];
      if (!totals || index > first) totals = check_and_total(program_, index, kernel);
      const auto cycles = kernel_cycles(program_, kernel, *totals, residency_, best_cycles_ - *total - 1);
      total = cycles ? std::optional(*total + *cycles) : std::nullopt;
    }
    program_.kernels.resize(first);
    program_.tensors.resize(partials_);
    return total;
  }

  const std::shared_ptr<const Group>& group_;
  const Schedule& given_;
  Shape space_;
  Program& program_;
  const MachineModel& machine_;
  int partials_;
  L2Hits residency_;
  Tuning& tuning_;
  L2Hits best_hits_;
  std::set<std::vector<int64_t>> seen_;
  Choice best_;
  int64_t best_cycles_ = INT64_MAX;
};

}  // namespace

Choice search_schedule(const std::shared_ptr<const Group>& group, Program& program, L2Hits residency, Tuning& tuning) {
  return KernelSearch(group, program, std::move(residency), tuning).run();
}

}  // namespace tilelab::internal
