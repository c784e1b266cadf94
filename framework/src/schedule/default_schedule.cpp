// Completes a schedule: a short search over tiles, ranked by the estimate.
#include "schedule/default_schedule.hpp"

#include <fmt/core.h>

#include <map>

#include "schedule/estimate.hpp"
#include "schedule/layouts.hpp"
#include "schedule/oversized_tile.hpp"
#include "schedule/tile_candidates.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t sampled_tiles = 24;
/// The search ends after expanding so many micro-ops, which takes about a tenth of a second. Few kernels come near.
constexpr int64_t search_budget = 100'000;
/// So many more go on rating the best few tiles from all their classes.
constexpr int64_t confirming_budget = 40'000;
/// A tile whose code hardly repeats can take minutes to simulate, so it is passed over for one that takes a moment.
constexpr int64_t most_ops_to_walk = 300'000;

struct Rating {
  /// Of the cores that the user asked for. Using them comes before speed.
  int64_t idle_cores = INT64_MAX;
  double cycles = 0;
  int cores = 0;
  int buffers = 0;

  bool fits() const { return cores > 0; }
  bool operator<(const Rating& other) const {
    return std::pair(idle_cores, cycles) < std::pair(other.idle_cores, other.cycles);
  }
};

using Ranking = std::vector<std::pair<Rating, Shape>>;

class ScheduleChooser {
 public:
  ScheduleChooser(const std::shared_ptr<const Group>& group, const Program& program, int most_cores)
      : group_(group),
        program_(program),
        given_(group->schedule),
        space_(group->free_space()),
        most_cores_(most_cores),
        sampling_(sampling_of(*group, sampled_tiles)) {}

  Choice choose(TileSearch depth) {
    if (!given_.tile.empty()) {
      const Shape tile = fit_tile(given_.tile, space_);
      if (auto choice = complete(tile)) return *choice;
      return illegal_choice(tile);
    }
    search(depth);
    // A rating may rest on a sample of the tiles, so the best one can still turn out not to fit.
    Ranking ranked;
    for (const auto& [tile, rating] : ratings_) {
      if (rating.fits()) ranked.emplace_back(rating, Shape(tile));
    }
    std::ranges::stable_sort(ranked, [](const auto& left, const auto& right) { return left.first < right.first; });
    if (ranked.empty() && volume(space_) > max_tiles) {
      throw Error(group_->root().where,
                  fmt::format("no tile that fits the UB cuts {} into at most 2^31 tiles. Use smaller shapes.",
                              to_string(space_)));
    }
    if (const auto winner = confirmed_best(ranked); winner != ranked.end())
      std::rotate(ranked.begin(), winner, std::next(winner));
    ranked.emplace_back(Rating(), Shape::filled(space_.rank(), 1));
    // Where no tile leaves room for partial results, a reduction runs on fewer cores.
    std::optional<Choice> unsplit;
    for (const auto& candidate : ranked) {
      const std::optional<Choice> choice = complete(candidate.second);
      if (choice && (choice->tiling->partials() || !splits(*choice->tiling, choice->cores))) return *choice;
      if (!unsplit) unsplit = choice;
    }
    return unsplit ? *unsplit : illegal_choice(ranked.back().second);
  }

 private:
  bool splits(const Tiling& tiling, int cores) const {
    return tiling.grid().distribute(cores, group_->can_split()).parts > 1;
  }

  Rating rate(const LaidOut& layout) const {
    Rating best;
    const Tiling& tiling = *layout.tiling;
    const int least_buffers = std::max(layout.least_buffers, given_.buffers.value_or(1));
    const int most_buffers = std::min(layout.most_buffers, given_.buffers.value_or(max_buffers));
    if (least_buffers > most_buffers) return best;
    const TileGrid& grid = tiling.grid();
    const Workload work = likely_workload(tiling, program_);
    const int64_t idle_cores = std::max<int64_t>(0, given_.cores.value_or(0) - grid.tiles());
    const auto rated = [&](const Distribution& distribution, int buffers, const std::optional<CoreDemand>& busiest) {
      return Rating{idle_cores, estimate_cycles(tiling, work, distribution, buffers, busiest), distribution.cores,
                    buffers};
    };
    std::vector<std::pair<Rating, Distribution>> rough;
    int64_t fewest_tiles = INT64_MAX;
    for (int cores = given_.cores.value_or(1); cores <= given_.cores.value_or(most_cores_) && fewest_tiles > 1;
         ++cores) {
      const Distribution distribution = grid.distribute(cores, group_->can_split());
      const int64_t tiles = grid.most_tiles_of_a_core(distribution);
      if (tiles >= fewest_tiles) continue;  // one more core to launch, and none with less to do
      fewest_tiles = tiles;
      rough.emplace_back(rated(distribution, most_buffers, std::nullopt), distribution);
    }
    // Finding the busiest core takes longer, and seldom lowers an estimate. Fewer buffers never do.
    std::ranges::stable_sort(rough, std::less(), &decltype(rough)::value_type::first);
    for (const auto& [rating, distribution] : rough) {
      if (!(rating < best)) break;
      const std::optional<CoreDemand> busiest = busiest_core(tiling, work, distribution);
      for (int buffers = least_buffers; buffers <= most_buffers; ++buffers)
        best = std::min(best, rated(distribution, buffers, busiest));
    }
    // The estimate takes tiles as even. Where they aren't, spare buffers even them out.
    const auto is_uneven = [&](Pipe pipe) {
      return work.sum.cycles[pipe] < 0.85 * work.most[pipe] * real(grid.tiles());
    };
    if (!given_.buffers && best.buffers > 1 && (is_uneven(Pipe::MTE2) || is_uneven(Pipe::V))) {
      const int64_t useful =
          std::min<int64_t>(max_buffers, grid.most_tiles_of_a_core(grid.distribute(best.cores, group_->can_split())));
      while (best.buffers < useful && best.buffers < layout.most_buffers) ++best.buffers;
    }
    return best;
  }

  Rating best_rating(const std::vector<LaidOut>& layouts) const {
    Rating best;
    for (const LaidOut& layout : layouts) best = std::min(best, rate(layout));
    return best;
  }

  /// The best tile of one line of search.
  struct Leader {
    Rating rating;
    Shape tile;
  };

  /// Returns whether the tile is the new leader.
  bool consider(const Shape& tile, Leader& leader) {
    const auto [entry, fresh] = ratings_.try_emplace({tile.begin(), tile.end()});
    if (fresh && (spent_ <= search_budget || !leader.rating.fits()) && group_->may_fit(tile))
      entry->second = best_rating(legal_layouts(group_, program_, tile, sampling_, &spent_));
    if (!(entry->second < leader.rating)) return false;
    leader = {entry->second, tile};
    return true;
  }

  /// Tries ever smaller tiles of a family, until that stops helping.
  Leader best_of(Shape (*family)(const Shape&, int64_t), const Shape& space) {
    Leader leader;
    int64_t elements = std::min(volume(fit_tile(space, space)),
                                program_.machine.ub_bytes() / group_->tile_bytes(Shape::filled(space.rank(), 1)));
    for (int fruitless = 0; elements >= 1 && fruitless < 3; elements /= 2) {
      fruitless = consider(family(space, elements), leader) || !leader.rating.fits() ? 0 : fruitless + 1;
    }
    return leader;
  }

  /// Climbs from the best tile of each family, unless one is far behind.
  void search(TileSearch depth) {
    constexpr double within_reach = 1.3;
    // A tile that is 1 long on the reduced axes needs only elementwise work, which is cheap.
    Shape kept = space_;
    for (int axis = 0; axis < kept.rank(); ++axis) kept[axis] = group_->reduced()[axis] ? 1 : kept[axis];
    std::vector leaders = {best_of(tile_of_rows, space_), best_of(tile_of_block, space_)};
    if (kept != space_) leaders.push_back(best_of(tile_of_rows, kept));
    // A block within one image loads the rows that a pad repeats only once.
    Shape image = space_;
    for (int axis = 0; axis + 2 < image.rank(); ++axis) image[axis] = 1;
    if (image != space_) leaders.push_back(best_of(tile_of_block, image));
    if (depth == TileSearch::rough) return;
    std::ranges::stable_sort(leaders, std::less(), &Leader::rating);
    for (Leader& leader : leaders) {
      for (bool improved = leader.rating.fits() && leader.rating.cycles <= within_reach * leaders[0].rating.cycles;
           improved;) {
        improved = false;
        for (const Shape& tile : neighbouring_tiles(space_, leader.tile)) improved = consider(tile, leader) || improved;
      }
    }
  }

  /// The best tile that is quick to simulate, if any is. A sample flatters some tiles by chance, and it is those that
  /// come out on top, so they are rated again.
  Ranking::iterator confirmed_best(Ranking& ranked) const {
    auto winner = ranked.end();
    Rating best;
    int64_t ops_left = confirming_budget;
    for (auto candidate = ranked.begin(); candidate != ranked.end() && candidate->first < best; ++candidate) {
      const auto tiling = legal_layouts(group_, program_, candidate->second, sampling_)[0].tiling;
      const int64_t ops = tiling->ops_to_walk();
      if (ops > most_ops_to_walk) continue;
      ops_left -= tiling->sampled() ? ops : 0;
      if (ops_left < 0) return winner == ranked.end() ? candidate : winner;
      const Rating rating =
          tiling->sampled() ? best_rating(legal_layouts(group_, program_, candidate->second)) : candidate->first;
      if (rating < best) std::tie(best, winner) = std::pair(rating, candidate);
    }
    return winner;
  }

  /// Nothing if the layouts have no room for the given buffers.
  std::optional<Choice> best_choice(const std::vector<LaidOut>& layouts, int64_t capacity) const {
    Rating best;
    const LaidOut* chosen = nullptr;
    for (const LaidOut& layout : layouts) {
      if (const Rating rating = rate(layout); rating < best) std::tie(best, chosen) = std::pair(rating, &layout);
    }
    if (chosen == nullptr) return std::nullopt;
    if (splits(*chosen->tiling, best.cores)) {
      // The store of partial results takes room too. It is worth a buffer, as without it most cores would idle.
      const auto split = chosen->tiling->with_partials(static_cast<int>(program_.tensors.size()));
      for (int buffers = best.buffers; buffers >= given_.buffers.value_or(chosen->least_buffers); --buffers) {
        if (split->ub_bytes(buffers) <= capacity) return Choice{split, best.cores, buffers};
      }
    }
    return Choice{chosen->tiling, best.cores, best.buffers};
  }

  std::optional<Choice> complete(const Shape& tile) const {
    if (is_far_too_large(*group_, tile)) return std::nullopt;
    return best_choice(legal_layouts(group_, program_, tile), program_.machine.model().usable_ub());
  }

  Choice illegal_choice(const Shape& tile) const {
    return best_choice({illegal_layout(group_, program_, tile)}, program_.machine.ub_bytes()).value();
  }

  const std::shared_ptr<const Group>& group_;
  const Program& program_;
  const Schedule& given_;
  /// Without the axes that every tile covers whole. So are the tiles that the search handles.
  Shape space_;
  int most_cores_;
  Sampling sampling_;
  std::map<std::vector<int64_t>, Rating> ratings_;
  int64_t spent_ = 0;
};

}  // namespace

Choice choose_schedule(const std::shared_ptr<const Group>& group, const Program& program, int most_cores,
                       TileSearch depth) {
  return ScheduleChooser(group, program, most_cores).choose(depth);
}

}  // namespace tilelab::internal
