// What each step of a search costs the host, in units of timing one micro-op (about 10 ns). A search ends at a sum of
// these costs and not on a clock, so that its result is the same in every run. A change here changes what `tune` finds.
#pragma once

#include <cstdint>

namespace tilelab::internal::effort {

inline constexpr std::int64_t per_second = 100'000'000;
/// What one kernel's search may spend on its default schedule, and in `tune`. Few kernels come near either.
inline constexpr std::int64_t of_a_default = 10'000'000;
inline constexpr std::int64_t of_a_search = 140'000'000;
/// After this much effort, a race extrapolates from the tiles timed so far.
inline constexpr std::int64_t of_a_rough_race = 3'000;
inline constexpr std::int64_t of_a_fine_race = 8'000;

// For each micro-op.
inline constexpr std::int64_t expanding = 120;
inline constexpr std::int64_t pricing = 30;
inline constexpr std::int64_t pricing_at_each_alignment = 50;

inline constexpr std::int64_t starting_a_race = 250;
inline constexpr std::int64_t starting_a_run = 5;
inline constexpr std::int64_t looking_up_a_stretch = 20;
/// For each count of cores.
inline constexpr std::int64_t bounding = 10;
inline constexpr std::int64_t starting_a_layout = 10 * expanding;

}  // namespace tilelab::internal::effort
