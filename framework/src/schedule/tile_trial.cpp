// Finds the fastest layout, cores and buffers for one tile shape, timing only the schedules that the bound can't rule
// out.
#include "schedule/tile_trial.hpp"

#include "schedule/bound.hpp"
#include "support/arithmetic.hpp"
#include "timing/effort.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t most_ops_to_walk = 300'000;

int64_t widened(int64_t cycles, double factor) {
  return cycles == INT64_MAX ? cycles : static_cast<int64_t>(real(cycles) * factor);
}

/// Unless they were asked for, more slots aren't worth the loss of a staged buffer's copies.
bool has_room_for(const Tiling& tiling, int slots, int64_t capacity, bool is_given) {
  if (tiling.unit() == Unit::vector) return tiling.ub_bytes(slots) <= capacity;
  const auto stops_rotating = [&](const LogicalBuffer& buffer) {
    return tiling.rotates(buffer, 2) && !tiling.rotates(buffer, slots);
  };
  return tiling.fits(slots) && (is_given || std::ranges::none_of(tiling.buffers(), stops_rotating));
}

/// The longer the races of one tile have taken, the more a further schedule must be able to gain. Most counts of cores
/// hardly differ in a kernel that the memory limits.
double least_gain(int64_t racing_effort) { return 1 + std::min(0.02, real(racing_effort) * 1e-6); }

}  // namespace

/// One choice for each count of cores that is worth trying, with the most buffers that it can use.
std::vector<Choice> TileTrials::ladder_of(const std::shared_ptr<const Tiling>& tiling, int64_t capacity,
                                          Depth depth) const {
  const Schedule& given = group_.schedule;
  const TileGrid& grid = tiling->grid();
  const int least_buffers = given.buffers.value_or(1);
  const auto most_buffers = [&](const Tiling& of) {
    int buffers = 0;
    while (buffers < max_buffers && has_room_for(of, buffers + 1, capacity, given.buffers.has_value())) ++buffers;
    return buffers;
  };
  const int room = most_buffers(*tiling);
  std::shared_ptr<const Tiling> split;
  int split_room = 0;
  std::vector<Choice> ladder;
  for (int cores = given.cores.value_or(group_.most_cores()); cores >= given.cores.value_or(1); --cores) {
    Choice choice{tiling, cores, least_buffers};
    if (grid.distribute(cores, group_.can_split()).parts > 1) {
      // The store of partial results takes room too. Without that room, a reduction runs on fewer cores.
      if (!split) {
        split = tiling->with_partials(static_cast<int>(setting_.program.tensors.size()));
        split_room = most_buffers(*split);
      }
      if (split_room >= least_buffers) choice.tiling = split;
    }
    const int fitting = choice.tiling == split ? split_room : room;
    if (fitting < least_buffers) break;
    const Distribution distribution = choice.distribution();
    const int64_t tiles = grid.most_tiles_of_a_core(distribution);
    cores = choice.cores = distribution.cores;
    // Buffers beyond a core's tiles would stay unused.
    if (!given.buffers) choice.buffers = static_cast<int>(std::clamp<int64_t>(tiles, 1, fitting));
    const auto last_tiles = [&] { return grid.most_tiles_of_a_core(ladder.back().distribution()); };
    if (depth != Depth::exhaustive && !ladder.empty() && last_tiles() == tiles) {
      ladder.back() = choice;  // one core fewer to launch, and none with more to do
    } else if (depth != Depth::rough || ladder.empty() || 8 * cores <= 7 * ladder.back().cores) {
      ladder.push_back(choice);
    }
  }
  return ladder;
}

std::optional<Choice> TileTrials::only_choice(const Layouts& layouts, int64_t capacity) const {
  if (!group_.schedule.cores || !group_.schedule.buffers) return std::nullopt;
  std::vector<Choice> choices;
  for (const auto& tiling : layouts)
    std::ranges::move(ladder_of(tiling, capacity, Depth::fine), std::back_inserter(choices));
  return choices.size() == 1 ? std::optional(choices[0]) : std::nullopt;
}

Rating TileTrials::rate(const Layouts& layouts, int64_t capacity, const Rating& rival, Depth depth) {
  Rating best;
  for (const auto& tiling : layouts) {
    Rating own{std::max<int64_t>(0, group_.schedule.cores.value_or(0) - tiling->grid().tiles()),
               group_.schedule.tile.empty() && tiling->ops_to_walk() > most_ops_to_walk,
               {.cycles = 0}};
    if (rival < own || best < own) continue;
    own.priced.cycles = INT64_MAX - 1;
    // A sample of the tiles makes a schedule look faster or slower by chance.
    const double luck = tiling->sampled() ? 1.1 : 1;
    int64_t deadline = own < rival ? INT64_MAX : widened(rival.priced.cycles, luck);
    if (!(own < best)) deadline = std::min(deadline, best.priced.cycles - 1);

    const Bound bound(*tiling, setting_.program, setting_.l2.residency(tiling->traffic()));
    spent_ += tiling->expanded_ops() * effort::pricing;
    std::vector<std::pair<double, Choice>> ladder;
    for (const Choice& choice : ladder_of(tiling, capacity, depth))
      ladder.emplace_back(bound.cycles(choice.distribution(), choice.buffers) / luck, choice);
    std::ranges::stable_sort(ladder, {}, &decltype(ladder)::value_type::first);
    spent_ += effort::bounding * std::ssize(ladder);

    std::array racers = {Racer(setting_.program, setting_.l2), Racer(setting_.program, setting_.l2)};
    const int64_t before_races = spent_;
    for (auto& [least, choice] : ladder) {
      if (depth != Depth::exhaustive && least * least_gain(spent_ - before_races) > real(deadline)) break;
      const int fewest = depth == Depth::rough ? choice.buffers : group_.schedule.buffers.value_or(1);
      if (budget_ != nullptr) budget_->candidates += choice.buffers - fewest + 1;
      for (bool has_won = false; least <= real(deadline) && choice.buffers >= fewest; --choice.buffers) {
        if (bound.cycles(choice.distribution(), choice.buffers) / luck > real(deadline)) break;
        // On a tie, fewer buffers win.
        const std::optional<int64_t> cycles =
            cycles_of(choice, racers[choice.tiling->partials() ? 1 : 0], deadline + (has_won ? 1 : 0), depth);
        if (!cycles && depth != Depth::exhaustive) break;
        if (!cycles) continue;
        best = {own.idle_cores, own.is_slow_to_simulate, {choice, *cycles}};
        deadline = *cycles - 1;
        has_won = true;
      }
    }
  }
  return best;
}

/// The choice's cycles, or nothing if they exceed the deadline.
std::optional<int64_t> TileTrials::cycles_of(const Choice& choice, Racer& racer, int64_t deadline, Depth depth) {
  if (budget_ != nullptr) ++budget_->timed;
  if (!choice.tiling->partials()) return race(choice, racer, deadline, depth);
  std::vector<GlobalTensor>& tensors = setting_.program.tensors;
  std::ranges::move(partials_of(choice), std::back_inserter(tensors));
  const auto least_merge = static_cast<int64_t>(least_kernel_cycles(group_.machine.model()));
  std::optional<int64_t> cycles = race(choice, racer, deadline == INT64_MAX ? deadline : deadline - least_merge, depth);
  if (cycles) *cycles += merge_cycles(choice, racer);
  tensors.resize(*choice.tiling->partials());
  return cycles && *cycles <= deadline ? cycles : std::nullopt;
}

std::optional<int64_t> TileTrials::race(const Choice& choice, Racer& racer, int64_t deadline, Depth depth) {
  constexpr double sampling_error = 1.03;
  const bool wants_all = depth == Depth::exhaustive && !choice.tiling->sampled();
  const int64_t most_effort = depth == Depth::rough ? effort::of_a_rough_race : effort::of_a_fine_race;
  const int64_t whole_effort = choice.tiling->grid().tiles() * choice.tiling->ops_of_a_tile();
  RaceResult result;
  if (!wants_all || whole_effort > most_effort) {
    result = racer.race(choice, {wants_all ? widened(deadline, sampling_error) : deadline, most_effort, slowest_});
    spent_ += result.effort;
    if (!result.cycles) return std::nullopt;
  }
  if (wants_all && whole_effort / max_buffers > budget_->left(spent_)) {
    budget_->is_cut_short = true;
  } else if (wants_all) {
    result = racer.race(choice, {deadline, INT64_MAX, slowest_});
    spent_ += result.effort;
  }
  if (!result.cycles || *result.cycles > deadline) return std::nullopt;
  slowest_ = result.slowest;
  return result.cycles;
}

int64_t TileTrials::merge_cycles(const Choice& split, const Racer& racer) {
  const Distribution distribution = split.distribution();
  const auto [merge, is_new] = merges_.try_emplace({distribution.parts, distribution.cores});
  if (!is_new) return merge->second;
  L2 after = setting_.l2.branch();
  after.run(racer.traffic());
  return merge->second = choose_schedule(merging_group(split), {setting_.program, after}, true).cycles;
}

}  // namespace tilelab::internal
