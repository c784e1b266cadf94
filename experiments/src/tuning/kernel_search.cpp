// Searches one kernel's tiles, cores and buffers, timing only those that a lower bound leaves in. The likeliest come
// first, so that a search that is cut short has seen them.
#include "tuning/kernel_search.hpp"

#include <map>
#include <set>
#include <utility>

#include "analysis/kernel_totals.hpp"
#include "schedule/tile_candidates.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

class KernelSearch {
 public:
  KernelSearch(const std::shared_ptr<const Group>& group, Program& program, L2Hits residency, Tuning& tuning,
               Allowance allowance)
      : group_(group),
        given_(group->schedule),
        space_(group->free_space()),
        program_(program),
        machine_(program.machine.model()),
        partials_(static_cast<int>(program.tensors.size())),
        residency_(std::move(residency)),
        tuning_(tuning),
        allowance_(std::move(allowance)) {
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
    if (given_.tile.empty()) {
      search_tiles();
    } else {
      try_tile(best_tile(), all);
    }
    allowance_.reach(1);
    return best_;
  }

 private:
  static constexpr std::size_t all = SIZE_MAX;
  static constexpr int64_t glanced_tiles = 12;
  /// The effort of pricing a micro-op, where timing it takes 1.
  static constexpr int64_t pricing = 30;

  /// What a few of its tiles say of a tile shape's best schedule.
  struct Glance {
    double estimate = std::numeric_limits<double>::infinity();
    double bound = std::numeric_limits<double>::infinity();
  };

  struct Candidate {
    double estimate;
    double bound;
    Distribution distribution;
    int buffers;
  };

  Shape best_tile() const { return fit_tile(best_.tiling->grid().tile(), space_); }
  int64_t bytes_of(const Shape& tile) const { return volume(group_->full_tile(tile)) * group_->tile_element_size(); }

  /// A quick round finds a good schedule early, which then prunes most of the thorough one.
  void search_tiles() {
    constexpr std::size_t few = 4;
    const int64_t most_elements = program_.machine.ub_bytes() / bytes_of(Shape::filled(space_.rank(), 1));
    std::vector<Shape> grid;
    for_each_power_of_two_tile(space_, most_elements, [&](const Shape& tile) { grid.push_back(tile); });
    for_each_row_tile(space_, most_elements, [&](const Shape& tile) { grid.push_back(tile); });
    std::ranges::stable_sort(grid, std::greater(), [](const Shape& tile) { return volume(tile); });

    // The largest tiles go first, and looking at them may take half of the allowance.
    for (std::size_t next = 0; next < grid.size() && allowance_.used(effort_) < 0.5; ++next) glance_at(grid[next]);
    std::vector<Shape> seen = grid;
    std::erase_if(seen, [&](const Shape& tile) { return !glances_.contains({tile.begin(), tile.end()}); });
    try_likeliest(seen, 2 * few, few);
    climb(few);
    try_tile(best_tile(), all);
    try_likeliest(grid, all, all);
    climb(all);
  }

  bool is_over() {
    const double used = allowance_.used(effort_);
    allowance_.reach(0.99 * used);
    if (used >= 1) tuning_.complete = false;
    return used >= 1;
  }

  /// Of each tile's neighbours, and of their schedules, it tries the likeliest `most`.
  void climb(std::size_t most) {
    for (int64_t before = INT64_MAX; best_cycles_ < before;) {
      before = best_cycles_;
      try_likeliest(neighbouring_tiles(space_, best_tile()), most, most);
    }
  }

  void try_likeliest(const std::vector<Shape>& tiles, std::size_t most_tiles, std::size_t most_schedules) {
    std::vector<std::pair<Glance, Shape>> ranked;
    for (const Shape& tile : tiles) {
      if (is_over()) return;
      ranked.emplace_back(glance_at(tile), tile);
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first.estimate; });
    for (const auto& [glance, tile] : ranked) {
      if (glance.bound < real(best_cycles_) && try_tile(tile, most_schedules) && --most_tiles == 0) return;
    }
  }

  Glance glance_at(const Shape& tile) {
    const auto [entry, is_new] = glances_.try_emplace({tile.begin(), tile.end()});
    Glance& glance = entry->second;
    if (!is_new || is_plainly_worse(tile)) return glance;
    for (const LaidOut& layout : laid_out(tile, glanced_tiles)) {
      const double trust = layout.tiling->sampled() ? 0.5 : 1;
      const std::vector<Candidate> candidates = candidates_of(layout, trust, !layout.tiling->sampled());
      if (candidates.empty()) continue;
      glance.estimate = std::min(glance.estimate, candidates.front().estimate);
      glance.bound = std::min(glance.bound, trust * std::ranges::min(candidates, {}, &Candidate::bound).bound);
    }
    return glance;
  }

  std::vector<LaidOut> laid_out(const Shape& tile, int64_t sample = INT64_MAX) {
    int64_t expanded_ops = 0;
    std::vector<LaidOut> layouts = legal_layouts(group_, program_, tile, sample, &expanded_ops);
    effort_ += effort_of_expanding(expanded_ops);
    return layouts;
  }

  /// Long code falls out of the host's caches.
  static int64_t effort_of_expanding(int64_t ops) { return ops * (ops > 4096 ? 280 : 120); }

  /// Of one more pass over the tiling's classes.
  static int64_t effort_of_a_pass(const Tiling& tiling) {
    return tiling.expanded_ops() * pricing + (tiling.codes().empty() ? effort_of_expanding(tiling.expanded_ops()) : 0);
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
  std::vector<Candidate> candidates_of(const LaidOut& layout, double trust, bool counts) {
    std::vector<Candidate> candidates;
    const Tiling& tiling = *layout.tiling;
    const TileGrid& grid = tiling.grid();
    const Workload work = workload_of(tiling, program_, best_hits_, Assumption::best_case);
    effort_ += effort_of_a_pass(tiling);
    int last_cores = 0;
    for (int cores = given_.cores.value_or(1); cores <= given_.cores.value_or(program_.machine.cores()); ++cores) {
      const Distribution distribution = grid.distribute(cores, group_->can_split());
      if (std::exchange(last_cores, distribution.cores) == distribution.cores) continue;
      // Buffers beyond a core's tiles would stay unused.
      const auto useful = static_cast<int>(std::min<int64_t>(max_buffers, grid.most_tiles_of_a_core(distribution)));
      for (int buffers = std::max(layout.least_buffers, given_.buffers.value_or(1));
           buffers <= std::min(layout.most_buffers, given_.buffers.value_or(std::max(useful, layout.least_buffers)));
           ++buffers) {
        tuning_.candidates += counts ? 1 : 0;
        effort_ += pricing / 3;
        const double bound = least_cycles(tiling, work, machine_, distribution, buffers);
        if (bound * trust >= real(best_cycles_)) continue;
        candidates.push_back(
            {estimate_cycles(tiling, work, machine_, distribution, buffers), bound, distribution, buffers});
      }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::estimate);
    return candidates;
  }

  /// Times its likeliest `most` schedules. Returns false if they have been timed before.
  bool try_tile(const Shape& tile, std::size_t most) {
    std::size_t& tried = tried_[{tile.begin(), tile.end()}];
    if (tried >= most || is_plainly_worse(tile) || is_over()) return false;
    const bool is_first = std::exchange(tried, most) == 0;
    // Expanding a great many classes takes long, so a sample, trusted only so far, goes first.
    constexpr int64_t sample = 128;
    constexpr double trust_in_a_sample = 0.8;
    std::vector<LaidOut> layouts = laid_out(tile, sample);
    if (!layouts.empty() && layouts[0].tiling->sampled()) {
      if (std::ranges::all_of(
              layouts, [&](const LaidOut& layout) { return candidates_of(layout, trust_in_a_sample, false).empty(); }))
        return false;
      layouts = laid_out(tile);
    }
    for (const LaidOut& layout : layouts) {
      // A glance has counted the schedules of a tile with few classes.
      const bool counts = is_first && (volume(layout.tiling->class_counts()) > glanced_tiles || !given_.tile.empty());
      std::vector<Candidate> candidates = candidates_of(layout, 1, counts);
      candidates.resize(std::min(candidates.size(), most));
      try_layout(layout, candidates);
    }
    return true;
  }

  void try_layout(const LaidOut& layout, const std::vector<Candidate>& candidates) {
    const std::shared_ptr<const Tiling>& tiling = layout.tiling;
    std::shared_ptr<const Tiling> split;
    std::optional<KernelTotals> whole_totals;
    for (const Candidate& candidate : candidates) {
      if (candidate.bound >= real(best_cycles_)) continue;
      if (is_over()) return;
      std::vector<int64_t> key(tiling->grid().tile().begin(), tiling->grid().tile().end());
      key.insert(key.end(), {candidate.distribution.cores, candidate.buffers});
      if (!timed_.insert(std::move(key)).second) continue;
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
      if (!totals || index > first) {
        totals = check_and_total(program_, index, kernel);
        effort_ += 2 * effort_of_a_pass(*choice.tiling);
      }
      const auto cycles = kernel_cycles(program_, kernel, *totals, residency_, best_cycles_ - *total - 1, &effort_);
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
  Allowance allowance_;
  L2Hits best_hits_;
  int64_t effort_ = 0;
  /// By tile.
  std::map<std::vector<int64_t>, Glance> glances_;
  std::map<std::vector<int64_t>, std::size_t> tried_;
  /// Each a tile, then its cores and buffers.
  std::set<std::vector<int64_t>> timed_;
  Choice best_;
  int64_t best_cycles_ = INT64_MAX;
};

}  // namespace

Choice search_schedule(const std::shared_ptr<const Group>& group, Program& program, L2Hits residency, Tuning& tuning,
                       Allowance allowance) {
  return KernelSearch(group, program, std::move(residency), tuning, std::move(allowance)).run();
}

}  // namespace tilelab::internal
