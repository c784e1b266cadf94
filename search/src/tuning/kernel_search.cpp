// Searches one kernel's tile shapes. The likeliest come first, so that a search that is cut short has seen them.
#include "tuning/kernel_search.hpp"

#include <map>

#include "schedule/default_schedule.hpp"
#include "schedule/tile_candidates.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "tuning/tile_trial.hpp"

namespace tilelab::internal {
namespace {

class KernelSearch {
 public:
  KernelSearch(SearchedKernel kernel, Tuning& tuning, Allowance allowance)
      : kernel_(std::move(kernel)),
        group_(*kernel_.group),
        space_(group_.free_space()),
        tuning_(tuning),
        allowance_(std::move(allowance)) {}

  Choice run() {
    Spent spent;
    best_ = time_choice(kernel_, choose_schedule(kernel_.group, kernel_.program, group_.machine.cores()), spent);
    book(spent);
    if (group_.schedule.tile.empty()) {
      search_tiles();
    } else {
      try_likeliest({best_tile()}, all, all);
    }
    allowance_.reach(1);
    tuning_.complete = tuning_.complete && !is_cut_short_;
    return best_.choice;
  }

 private:
  static constexpr std::size_t all = SIZE_MAX;
  /// Tiles are tried in batches, each against the best before it, so that no result depends on the host's threads.
  static constexpr std::size_t tried_at_once = 4;
  static constexpr std::size_t glanced_at_once = 16;

  Shape best_tile() const { return fit_tile(best_.choice.tiling->grid().tile(), space_); }

  /// A quick round finds a good schedule early, which then prunes most of the thorough one.
  void search_tiles() {
    constexpr std::size_t few = 4;
    const int64_t most_elements = group_.machine.ub_bytes() / group_.tile_bytes(Shape::filled(space_.rank(), 1));
    std::vector<Shape> grid;
    for_each_power_of_two_tile(space_, most_elements, [&](const Shape& tile) { grid.push_back(tile); });
    for_each_row_tile(space_, most_elements, [&](const Shape& tile) { grid.push_back(tile); });
    std::ranges::stable_sort(grid, std::greater(), [](const Shape& tile) { return volume(tile); });

    // The largest tiles go first, and looking at them may take half of the allowance.
    try_in_order(ranked(grid, 0.5), 2 * few, few);
    climb(few);
    try_likeliest({best_tile()}, all, all);
    try_likeliest(grid, all, all);
    climb(all);
  }

  /// Of each tile's neighbours, and of their schedules, it tries the likeliest `most`.
  void climb(std::size_t most) {
    for (int64_t before = INT64_MAX; best_.cycles < before;) {
      before = best_.cycles;
      try_likeliest(neighbouring_tiles(space_, best_tile()), most, most);
    }
  }

  void try_likeliest(const std::vector<Shape>& tiles, std::size_t most_tiles, std::size_t most_schedules) {
    try_in_order(ranked(tiles, 1), most_tiles, most_schedules);
  }

  /// The tiles by their estimates, as far as it gets before that share of the allowance is used.
  std::vector<TileTrial*> ranked(const std::vector<Shape>& tiles, double share) {
    std::vector<TileTrial*> trials;
    std::set<TileTrial*> listed;
    for (const Shape& tile : tiles) {
      TileTrial* trial = &trials_.try_emplace({tile.begin(), tile.end()}, kernel_, tile).first->second;
      if (listed.insert(trial).second) trials.push_back(trial);
    }
    std::size_t seen = 0;
    while (seen < trials.size() && used() < share) {
      const auto batch = std::span(trials).subspan(seen, std::min(glanced_at_once, trials.size() - seen));
      for_each_trial(batch, [&](std::size_t index) { batch[index]->glance(best_.cycles); });
      seen += batch.size();
    }
    is_cut_short_ = is_cut_short_ || (share == 1 && seen < trials.size());
    trials.resize(seen);
    std::ranges::stable_sort(trials, {}, &TileTrial::estimate);
    return trials;
  }

  void try_in_order(std::vector<TileTrial*> trials, std::size_t most_tiles, std::size_t most_schedules) {
    while (most_tiles > 0) {
      const int64_t most_effort = allowance_.effort_left(effort_) / static_cast<int64_t>(tried_at_once - 1);
      std::erase_if(trials, [&](const TileTrial* trial) {
        if (!trial->is_open(best_.cycles, most_schedules)) return true;
        const bool is_too_dear = used() >= 1 || trial->wanted_more_than() >= most_effort;
        is_cut_short_ = is_cut_short_ || (is_too_dear && most_tiles > trials.size());
        return is_too_dear;
      });
      const auto batch = std::span(trials).first(std::min({tried_at_once, most_tiles, trials.size()}));
      if (batch.empty()) return;
      most_tiles -= batch.size();
      std::vector<std::optional<TimedChoice>> found(batch.size());
      for_each_trial(batch, [&](std::size_t index) {
        found[index] =
            batch[index]->run(best_.cycles, most_schedules, most_effort, [&] { return allowance_.used(0) >= 1; });
      });
      for (std::optional<TimedChoice>& each : found) {
        if (each && each->cycles < best_.cycles) best_ = std::move(*each);
      }
    }
  }

  void for_each_trial(std::span<TileTrial*> batch, const std::function<void(std::size_t)>& work) {
    for_each_range(std::ssize(batch), allowance_.threads(), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) work(index);
    });
    for (TileTrial* trial : batch) book(trial->take_spent());
    allowance_.reach(0.99 * used());
  }

  void book(const Spent& spent) {
    effort_ += spent.effort;
    tuning_.candidates += spent.candidates;
    tuning_.timed += spent.timed;
  }

  double used() const { return allowance_.used(effort_); }

  const SearchedKernel kernel_;
  const Group& group_;
  Shape space_;
  Tuning& tuning_;
  Allowance allowance_;
  int64_t effort_ = 0;
  bool is_cut_short_ = false;
  /// By tile.
  std::map<std::vector<int64_t>, TileTrial> trials_;
  TimedChoice best_;
};

}  // namespace

Choice search_schedule(const std::shared_ptr<const Group>& group, const Program& program, L2Hits residency,
                       Tuning& tuning, Allowance allowance) {
  // The partial results of a split reduction would be the next tensor.
  residency.entries.push_back({static_cast<int>(program.tensors.size()), 1,
                               program.cache == Cache::warm ? 1 : program.machine.model().l2_write_lag.value});
  return KernelSearch({group, program, std::move(residency)}, tuning, std::move(allowance)).run();
}

}  // namespace tilelab::internal
