// Searches one kernel's tile shapes. The likeliest come first, so that a search that is cut short has seen them.
#include "schedule/search.hpp"

#include <fmt/core.h>

#include <set>
#include <tilelab/interruption.hpp>
#include <utility>

#include "schedule/bound.hpp"
#include "schedule/forecast.hpp"
#include "schedule/product_search.hpp"
#include "schedule/tile_candidates.hpp"
#include "schedule/tile_trial.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {
namespace {

class Search {
 public:
  Search(const std::shared_ptr<const Group>& group, const Setting& setting, Budget* budget)
      : group_(group),
        budget_(budget),
        space_(group->free_space()),
        usable_ub_(group->machine.model().usable_ub()),
        trials_(*group, setting, budget),
        forecast_(*group, setting) {}

  PricedChoice run(bool wants_price) {
    const bool has_tile = !group_->schedule.tile.empty();
    Rating best = has_tile ? with_tile(fit_tile(group_->schedule.tile, space_), wants_price) : first_choice();
    const auto& [tiling, cores, buffers] = best.priced.choice;
    if (budget_ != nullptr && tiling->layout() != RowLayout::as_written && tiling->fits(buffers)) go_on(best, has_tile);
    return best.priced;
  }

 private:
  Shape tile_of(const Rating& rating) const { return fit_tile(rating.priced.choice.tiling->grid().tile(), space_); }
  int64_t most_elements() const {
    return group_->machine.ub_bytes() / group_->tile_bytes(Shape::filled(space_.rank(), 1));
  }

  Layouts layouts(const Shape& tile, const Sampling& sampling, Forecast* learner = nullptr) {
    trials_.spend(effort::starting_a_layout);
    return legal_layouts(group_, tile, sampling, [&](int64_t expanded_ops, const Tiling* tiling) {
      trials_.spend(expanded_ops * effort::expanding);
      if (tiling != nullptr && learner != nullptr) learner->learn(*tiling);
    });
  }

  Rating with_tile(const Shape& tile, bool wants_price) {
    const Layouts legal = is_far_too_large(*group_, tile) ? Layouts() : layouts(tile, {});
    const Layouts given = legal.empty() ? Layouts{illegal_layout(group_, tile)} : legal;
    const int64_t room = legal.empty() ? given[0]->ub_bytes(group_->schedule.buffers.value_or(1)) : usable_ub_;
    if (const auto only = trials_.only_choice(given, room); only && !wants_price) return {.priced = {*only}};
    return trials_.rate(given, room, {}, Depth::fine);
  }

  bool may_beat(const Shape& tile, const Rating& rival) const {
    if (!group_->may_fit(tile)) return false;
    const TileGrid grid(group_->root().space(), group_->full_tile(tile), group_->reduced());
    return rival.idle_cores > 0 || rival.is_slow_to_simulate ||
           Bound::of_grid(*group_, grid) < real(rival.priced.cycles);
  }

  bool is_promising(const Shape& tile) const {
    const bool can_be_outrun = rough_best_.idle_cores == 0 && !rough_best_.is_slow_to_simulate;
    return forecast_.may_beat(tile, can_be_outrun ? rough_best_.priced.cycles : INT64_MAX);
  }

  /// Returns whether the tile is the new leader.
  bool consider(const Shape& tile, Rating& leader) {
    Interruption::check();
    const auto [entry, is_new] = rough_.try_emplace({tile.begin(), tile.end()});
    if (is_new && (trials_.spent() <= effort::of_a_default || !rough_best_.fits()) && may_beat(tile, leader) &&
        is_promising(tile)) {
      entry->second = trials_.rate(layouts(tile, sampling_of(*group_), &forecast_), usable_ub_, leader, Depth::rough);
      rough_best_ = std::min(rough_best_, entry->second);
    }
    if (!(entry->second < leader)) return false;
    leader = entry->second;
    return true;
  }

  /// Tries the tiles of whole rows that the forecast likes best, so that a good schedule rules the others out early.
  std::vector<Rating> best_forecasts() {
    std::vector<Shape> tiles;
    for_each_even_row_tile(space_, most_elements(), [&](const Shape& tile) { tiles.push_back(tile); });
    if (const Shape& first = tiles[tiles.size() / 2]; group_->may_fit(first))
      layouts(first, sampling_of(*group_), &forecast_);
    std::vector<Rating> leaders;
    while (leaders.size() < 3 && !tiles.empty()) {
      const auto best = std::ranges::min_element(tiles, {}, [&](const Shape& tile) { return forecast_.cycles(tile); });
      if (!is_promising(*best)) break;
      if (Rating leader; consider(*best, leader)) leaders.push_back(leader);
      tiles.erase(best);
    }
    return leaders;
  }

  /// Tries ever smaller tiles of a family, until that stops helping.
  Rating best_of(Shape (*family)(const Shape&, int64_t), const Shape& space) {
    Rating leader;
    int64_t elements = std::min(volume(fit_tile(space, space)), most_elements());
    for (int fruitless = 0; elements >= 1 && fruitless < 3; elements /= 2)
      fruitless = consider(family(space, elements), leader) || !leader.fits() ? 0 : fruitless + 1;
    return leader;
  }

  /// Tries the leader's neighbours until `improves` finds none better.
  void climb(Rating& leader, bool (Search::*improves)(const Shape&, Rating&)) {
    for (bool improved = true; std::exchange(improved, false);) {
      for (const Shape& tile : neighbouring_tiles(space_, tile_of(leader))) improved |= (this->*improves)(tile, leader);
    }
  }

  /// Climbs from the best tile of each family, unless that tile is far behind.
  void climb_roughly() {
    constexpr double within_reach = 1.3;
    // A tile that is 1 long on the reduced axes needs only elementwise work, which is cheap.
    Shape kept = space_;
    for (int axis = 0; axis < kept.rank(); ++axis) kept[axis] = group_->reduced()[axis] ? 1 : kept[axis];
    std::vector leaders = best_forecasts();
    leaders.push_back(best_of(tile_of_rows, space_));
    leaders.push_back(best_of(tile_of_block, space_));
    if (kept != space_) leaders.push_back(best_of(tile_of_rows, kept));
    // A block within one image loads the rows that a pad repeats only once.
    Shape image = space_;
    for (int axis = 0; axis + 2 < image.rank(); ++axis) image[axis] = 1;
    if (image != space_) leaders.push_back(best_of(tile_of_block, image));
    std::ranges::stable_sort(leaders, std::less());
    for (Rating& leader : leaders) {
      if (leader.fits() && real(leader.priced.cycles) <= within_reach * real(leaders[0].priced.cycles))
        climb(leader, &Search::consider);
    }
  }

  /// The best few tiles are rated again, from all their classes, which may turn out not to fit.
  Rating first_choice() {
    climb_roughly();
    std::vector<Rating> ranked;
    for (auto& entry : std::exchange(rough_, {})) {
      if (entry.second.fits()) ranked.push_back(std::move(entry.second));
    }
    if (ranked.empty() && volume(space_) > max_tiles) {
      throw Error(group_->root().where,
                  fmt::format("no tile that fits the UB cuts {} into at most 2^31 tiles. Use smaller shapes.",
                              to_string(space_)));
    }
    std::ranges::stable_sort(ranked, std::less());
    constexpr int finalists = 3;
    const int64_t enough = trials_.spent() + effort::of_a_default / 2;
    Rating best;
    for (int place = 0; place < std::ssize(ranked); ++place) {
      const bool is_behind = real(ranked[place].priced.cycles) > 1.05 * real(best.priced.cycles);
      if (best.fits() && (place >= finalists || is_behind || trials_.spent() > enough)) break;
      best = std::min(best, trials_.rate(finalist(ranked[place]), usable_ub_, best, Depth::fine));
    }
    return best.fits() ? best : with_tile(Shape::filled(space_.rank(), 1), true);
  }

  Layouts finalist(const Rating& rough) {
    const auto& tiling = rough.priced.choice.tiling;
    return tiling->sampled() || tiling->partials() || tiling->has_gaps() || tiling->layout() != RowLayout::on_blocks
               ? layouts(tile_of(rough), {})
               : Layouts{tiling};
  }

  /// Times every schedule of the tile. Returns whether one is the new best.
  bool exhaust(const Shape& tile, Rating& best) {
    Interruption::check();
    if (!exhausted_.emplace(tile.begin(), tile.end()).second || !may_beat(tile, best)) return false;
    Layouts found = has_room(0) ? layouts(tile, sampling_of(*group_)) : Layouts();
    if (!found.empty() && found[0]->sampled()) {
      // Expanding a great many classes takes long, so a sample goes first.
      const bool is_promising = trials_.rate(found, usable_ub_, best, Depth::rough).fits();
      found = is_promising && has_room(found[0]->ops_to_walk()) ? layouts(tile, {}) : Layouts();
    }
    const Rating rating = trials_.rate(found, usable_ub_, best, Depth::exhaustive);
    const bool is_better = rating < best;
    if (is_better) best = rating;
    return is_better;
  }

  bool has_room(int64_t expanded_ops) {
    const bool has = budget_->left(trials_.spent()) / effort::expanding / 2 > expanded_ops;
    budget_->is_cut_short |= !has;
    return has;
  }

  void go_on(Rating& best, bool has_tile) {
    if (!has_room(0)) return;
    // The first choice may rest on a part of its tiles.
    best = trials_.rate(finalist(best), usable_ub_, {}, Depth::exhaustive);
    const Shape first = tile_of(best);
    exhausted_.emplace(first.begin(), first.end());
    if (has_tile) return;
    std::vector<Shape> grid;
    for_each_power_of_two_tile(space_, most_elements(), [&](const Shape& tile) { grid.push_back(tile); });
    for_each_row_tile(space_, most_elements(), [&](const Shape& tile) { grid.push_back(tile); });
    std::ranges::stable_sort(grid, std::greater(), [](const Shape& tile) { return volume(tile); });
    climb(best, &Search::exhaust);
    for (const Shape& tile : grid) exhaust(tile, best);
    climb(best, &Search::exhaust);
  }

  const std::shared_ptr<const Group>& group_;
  Budget* budget_;
  /// The space with 1 on the axes that every tile covers whole. The search's tiles have 1 there too.
  Shape space_;
  int64_t usable_ub_;
  TileTrials trials_;
  Forecast forecast_;
  /// The best rough rating so far.
  Rating rough_best_;
  std::map<std::vector<int64_t>, Rating> rough_;
  std::set<std::vector<int64_t>> exhausted_;
};

}  // namespace

PricedChoice choose_schedule(const std::shared_ptr<const Group>& group, const Setting& setting, bool wants_price,
                             Budget* budget) {
  if (group->product()) return choose_product_schedule(group, setting, budget);
  return Search(group, setting, budget).run(wants_price);
}

void append_kernels(Program& program, L2& l2, const Choice& choice) {
  const std::optional<int> partials = choice.tiling->partials();
  if (partials && *partials != std::ssize(program.tensors))
    throw InternalError("partial results must be the next tensor");
  if (partials) std::ranges::move(partials_of(choice), std::back_inserter(program.tensors));
  Kernel& kernel = program.kernels.emplace_back(place_kernel(choice));
  l2.run(choice.tiling->traffic());
  if (!partials) return;
  kernel.why_separate = fmt::format(
      "{} goes through global memory: several cores share each result, and only a kernel's end makes them wait for "
      "each other.",
      quote(program.tensors[*partials].name));
  append_kernels(program, l2, choose_schedule(merging_group(choice), {program, l2}).choice);
}

}  // namespace tilelab::internal
