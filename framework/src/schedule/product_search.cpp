// Climbs over m and n in whole fractals from the vendor's usual tiles, with the longest k that L0 can double-buffer.
#include "schedule/product_search.hpp"

#include <fmt/core.h>

#include <bit>
#include <map>
#include <set>
#include <tilelab/error.hpp>
#include <tilelab/interruption.hpp>
#include <utility>

#include "schedule/tile_candidates.hpp"
#include "schedule/tile_trial.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {
namespace {

using StepsKey = std::array<int64_t, 4>;

/// A memory that is too small for a tile.
struct Overflow {
  CoreMemory memory;
  int64_t needed;
  int64_t room;
};

class ProductSearch {
 public:
  ProductSearch(const std::shared_ptr<const Group>& group, const Setting& setting, Budget* budget)
      : group_(group),
        rated_group_(in_even_form(group)),
        product_(group->product().value()),
        machine_(group->machine.model()),
        given_(group->schedule),
        budget_(budget),
        trials_(*group, setting, budget) {}

  PricedChoice run() {
    Rating best = given_.tile.empty() ? first_choice() : with_tile(fit_tile(given_.tile, product_.extents));
    if (budget_ != nullptr) go_on(best);
    return best.priced;
  }

 private:
  static const CubeSteps& steps_of(const Rating& rating) { return rating.priced.choice.tiling->options().steps; }

  CubeSteps rounded(CubeSteps steps) const {
    const Shape tile = fit_tile(Shape{steps.m, steps.n, steps.k}, product_.extents);
    steps = {tile[0], tile[1], tile[2], given_.l1_depth.value_or(std::clamp<int64_t>(steps.depth, 1, max_l1_depth))};
    product_.tile(steps);
    return steps;
  }

  /// An overflow that shows without expanding the tile, if any.
  std::optional<Overflow> plain_overflow(const CubeSteps& steps) const {
    const int size = size_of(product_.space.dtype());
    for (const auto& [memory, bytes] :
         {std::pair(CoreMemory::l0c, real(steps.m) * real(steps.n) * size_of(DType::fp32)),
          std::pair(CoreMemory::l0a, real(steps.m) * real(steps.k) * size),
          std::pair(CoreMemory::l0b, real(steps.n) * real(steps.k) * size)}) {
      const double room = machine_.memory(memory).bytes.value;
      if (bytes > room) return Overflow{memory, std::llround(bytes), std::llround(room)};
    }
    return std::nullopt;
  }

  static std::shared_ptr<const Group> in_even_form(const std::shared_ptr<const Group>& group) {
    if (!group->root().operation->even_form) return group;
    Node node = group->root();
    node.operation = node.operation->even_form;
    auto even = std::make_shared<Group>(*group);
    even->members.back().node = std::make_shared<const Node>(std::move(node));
    return even;
  }

  /// Moves a choice from the even form to the real operation, which may need more room. False if the result doesn't
  /// fit.
  bool make_real(Choice& choice) {
    if (choice.tiling->shared_group() == group_) return true;
    choice.tiling = std::make_shared<const Tiling>(group_, choice.tiling->grid().tile(),
                                                   Tiling::Options{.steps = choice.tiling->options().steps});
    while (choice.buffers > given_.buffers.value_or(1) && !choice.tiling->fits(choice.buffers)) --choice.buffers;
    // Uneven tiles finish sooner on all cores than on the fewest cores that even tiles need.
    choice.cores = choice.tiling->grid().distribute(given_.cores.value_or(group_->most_cores()), false).cores;
    return choice.tiling->fits(choice.buffers);
  }

  std::shared_ptr<const Tiling> expanded(CubeSteps steps, const Sampling& sampling) {
    const Shape tile = product_.tile(steps);
    auto tiling =
        std::make_shared<const Tiling>(rated_group_, tile, Tiling::Options{.sampling = sampling, .steps = steps});
    trials_.spend(effort::starting_a_layout + tiling->expanded_ops() * effort::expanding);
    return tiling;
  }

  /// A sample of the tiling, or null if it doesn't fit with that many buffers.
  std::shared_ptr<const Tiling> fitting(CubeSteps steps, int buffers) {
    Interruption::check();
    const auto [entry, is_new] = samples_.try_emplace(StepsKey{steps.m, steps.n, steps.k, steps.depth});
    if (is_new && !plain_overflow(steps) &&
        TileGrid(product_.space.shape(), product_.tile(steps), group_->reduced()).tiles() <= max_tiles)
      entry->second = expanded(steps, sample_);
    return entry->second && entry->second->fits(given_.buffers.value_or(buffers)) ? entry->second : nullptr;
  }

  /// Returns whether the steps are the new leader.
  bool consider(const CubeSteps& steps, Rating& leader, Depth depth) {
    if (!rated_.emplace(depth, StepsKey{steps.m, steps.n, steps.k, steps.depth}).second) return false;
    std::shared_ptr<const Tiling> tiling = fitting(steps, 1);
    if (tiling && tiling->sampled() && depth != Depth::rough) tiling = expanded(steps, {});
    if (!tiling || !tiling->fits(given_.buffers.value_or(1))) return false;
    Rating rating = trials_.rate({tiling}, 0, leader, depth);
    if (depth == Depth::rough && rating.fits()) ranked_.push_back(rating);
    const bool is_better = rating < leader && (depth == Depth::rough || make_real(rating.priced.choice));
    if (is_better) leader = rating;
    return is_better;
  }

  /// The steps for `m` and `n`. A load into L1 is as long as `model`'s, if two such loads fit.
  CubeSteps completed(int64_t m, int64_t n, const CubeSteps& model) {
    const CubeSteps cut = rounded({m, n, model.k, 1});
    const double room = std::min(machine_.memory(CoreMemory::l0a).bytes.value / real(round_up(cut.m, fractal_rows)),
                                 machine_.memory(CoreMemory::l0b).bytes.value / real(round_up(cut.n, fractal_rows)));
    const auto longest = static_cast<std::uint64_t>(room / 2 / size_of(product_.space.dtype()));
    const int64_t k = rounded({m, n, std::max(fractal_rows, static_cast<int64_t>(std::bit_floor(longest))), 1}).k;
    int64_t depth = std::max<int64_t>(1, model.depth * model.k / k);
    while (depth > 1 && !fitting(rounded({m, n, k, depth}), 2)) depth /= 2;
    return rounded({m, n, k, depth});
  }

  void climb(Rating& leader, Depth depth) {
    const auto in_fractals = [](int64_t m, int64_t n) {
      return Shape{ceil_div(m, fractal_rows), ceil_div(n, fractal_rows)};
    };
    for (bool improved = true; std::exchange(improved, false) && has_room();) {
      const auto [m, n, k, steps] = steps_of(leader);
      std::vector<CubeSteps> others = {{m, n, k, 2 * steps}, {m, n, k, steps / 2}, {m, n, 2 * k, steps / 2}};
      // A shorter k with the same load gains too little for a rough race to detect.
      if (steps == 1 || depth != Depth::rough)
        others.push_back({m, n, round_up(ceil_div(k, 2), fractal_rows), steps == 1 ? 1 : 2 * steps});
      for (const CubeSteps& other : others) improved |= consider(rounded(other), leader, depth);
      const CubeSteps model = steps_of(leader);
      for (const Shape& tile :
           neighbouring_tiles(in_fractals(product_.extents[0], product_.extents[1]), in_fractals(m, n)))
        improved |=
            has_room() && consider(completed(tile[0] * fractal_rows, tile[1] * fractal_rows, model), leader, depth);
    }
  }

  Rating first_choice() {
    // 512 bytes of each row, which is a line of the L2.
    const CubeSteps model{.k = 4 * fractal_columns(product_.space.dtype()), .depth = 4};
    Rating leader;
    for (const auto& [m, n] : {std::pair(128, 256), {256, 128}, {128, 128}, {64, 128}, {64, 64}, {32, 32}, {16, 16}})
      consider(completed(m, n, model), leader, Depth::rough);
    if (!leader.fits()) return with_tile(fit_tile(Shape::filled(3, fractal_rows), product_.extents));
    climb(leader, Depth::rough);

    // The best few schedules are rated again, from all their classes, which may turn out not to fit.
    constexpr int finalists = 3;
    std::ranges::stable_sort(ranked_, std::less());
    Rating best;
    for (int place = 0; place < std::ssize(ranked_); ++place) {
      const bool is_behind = real(ranked_[place].priced.cycles) > 1.05 * real(ranked_[0].priced.cycles);
      if (best.fits() && (place >= finalists || is_behind || trials_.spent() > effort::of_a_default)) break;
      consider(steps_of(ranked_[place]), best, Depth::fine);
    }
    return best.fits() ? best : with_tile(fit_tile(Shape::filled(3, fractal_rows), product_.extents));
  }

  void try_depths(const Shape& tile, Rating& best, Depth depth) {
    constexpr int64_t deepest = 64;
    for (int64_t steps = 1; steps <= deepest && fitting(rounded({tile[0], tile[1], tile[2], steps}), 1); steps *= 2)
      consider(rounded({tile[0], tile[1], tile[2], steps}), best, depth);
  }

  Rating with_tile(const Shape& tile) {
    Rating best;
    try_depths(tile, best, Depth::fine);
    if (!best.fits()) refuse(rounded({tile[0], tile[1], tile[2], 1}));
    return best;
  }

  [[noreturn]] void refuse(const CubeSteps& steps) {
    const int buffers = given_.buffers.value_or(1);
    if (std::exchange(rated_group_, group_) != group_) samples_.clear();
    std::optional<Overflow> overflow = plain_overflow(steps);
    if (!overflow) {
      const auto tiling = expanded(steps, {});
      const CoreMemory memory = tiling->overflow(buffers).value_or(CoreMemory::ub);
      overflow = {memory, tiling->bytes_in(memory, buffers), tiling->room_in(memory)};
    }
    std::string remedy = "Use fewer buffers, a smaller l1_depth or window, or a machine with more of it.";
    for (Shape tile = {steps.m, steps.n, steps.k}; std::ranges::max(tile) > fractal_rows;) {
      const auto longest = static_cast<int>(std::ranges::max_element(tile) - tile.begin());
      tile[longest] = power_of_two_below(tile[longest]);
      if (!fitting(rounded({tile[0], tile[1], tile[2], 1}), 1)) continue;
      remedy = fmt::format("Use a smaller tile, such as {}.", to_string(tile));
      break;
    }
    throw Error(group_->tile_key,
                fmt::format("tile {} of {} needs {} bytes of {} with {}, but {} has {}. {}",
                            to_string(Shape{steps.m, steps.n, steps.k}), quote(group_->root().name),
                            grouped(overflow->needed), name_of(overflow->memory), counted(buffers, "buffer"),
                            shortened(machine_.name), grouped(overflow->room), remedy));
  }

  bool has_room() {
    if (!is_tuning_) return trials_.spent() <= effort::of_a_default;
    budget_->is_cut_short |= budget_->left(trials_.spent()) <= 0;
    return !budget_->is_cut_short;
  }

  void go_on(Rating& best) {
    is_tuning_ = true;
    const CubeSteps first = steps_of(best);
    if (!has_room()) return;
    if (std::exchange(rated_group_, group_) != group_) samples_.clear();
    best = {};
    consider(first, best, Depth::exhaustive);
    if (!given_.tile.empty()) return try_depths({first.m, first.n, first.k}, best, Depth::exhaustive);
    climb(best, Depth::exhaustive);
    std::vector<Shape> grid;
    const Shape fractals = {ceil_div(product_.extents[0], fractal_rows), ceil_div(product_.extents[1], fractal_rows),
                            ceil_div(product_.extents[2], fractal_rows)};
    constexpr int64_t most_fractals = 1 << 11;
    for_each_power_of_two_tile(fractals, most_fractals, [&](const Shape& tile) { grid.push_back(tile); });
    std::ranges::stable_sort(grid, std::greater(), [](const Shape& tile) { return volume(tile); });
    for (const Shape& tile : grid) {
      if (has_room())
        try_depths({tile[0] * fractal_rows, tile[1] * fractal_rows, tile[2] * fractal_rows}, best, Depth::exhaustive);
    }
    climb(best, Depth::exhaustive);
  }

  const std::shared_ptr<const Group>& group_;
  std::shared_ptr<const Group> rated_group_;
  const Product& product_;
  const MachineModel& machine_;
  const Schedule& given_;
  Budget* budget_;
  TileTrials trials_;
  Sampling sample_{.most_classes = 96, .tiles = 24, .ops = 2048};
  bool is_tuning_ = false;
  std::map<StepsKey, std::shared_ptr<const Tiling>> samples_;
  std::set<std::pair<Depth, StepsKey>> rated_;
  std::vector<Rating> ranked_;
};

}  // namespace

PricedChoice choose_product_schedule(const std::shared_ptr<const Group>& group, const Setting& setting,
                                     Budget* budget) {
  return ProductSearch(group, setting, budget).run();
}

}  // namespace tilelab::internal
