// The timer's short cut over stretches of like tiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace tilelab::internal {

/// What stretches of like tiles did to a core's clock, by the state that they started from. The recurrence only adds to
/// times and compares them, so from the same state at a later cycle it does exactly the same, later.
///
/// `State` has `for_each_input`, `for_each_time` and `for_each_counter`, which between them pass a visitor all that a
/// stretch reads or changes, and `now`, the cycle that times are counted from.
class RunMemo {
 public:
  /// Applies a remembered effect if there is one for this state. Otherwise calls `run`, and remembers its effect.
  template <typename State, typename Run>
  void repeat_or_run(const State& state, const Run& run) {
    if (key_.empty()) measure(state);
    const std::int64_t now = state.now();
    std::int64_t* next = key_.data();
    state.for_each_input([&](std::int64_t value) { *next++ = value; });
    state.for_each_time([&](std::int64_t time) { *next++ = time - now; });

    std::vector<std::int64_t>& entry = table_[place_of_key()];
    if (entry.empty()) entry.resize(entry_size_);  // no key is all zero: one of its inputs is the number of tiles
    std::int64_t* const remembered_key = entry.data();
    std::int64_t* const effect = remembered_key + key_.size();
    next = effect;
    if (std::equal(key_.begin(), key_.end(), remembered_key)) {
      state.for_each_counter([&](std::int64_t& counter) { counter += *next++; });
      state.for_each_time([&](std::int64_t& time) { time = now + *next++; });
      return;
    }
    std::ranges::copy(key_, remembered_key);
    state.for_each_counter([&](std::int64_t counter) { *next++ = -counter; });
    run();
    next = effect;
    state.for_each_counter([&](std::int64_t counter) { *next++ += counter; });
    state.for_each_time([&](std::int64_t time) { *next++ = time - now; });
  }

 private:
  static constexpr unsigned place_bits = 12;

  template <typename State>
  void measure(const State& state) {
    std::size_t inputs = 0;
    std::size_t times = 0;
    std::size_t counters = 0;
    state.for_each_input([&](std::int64_t) { ++inputs; });
    state.for_each_time([&](std::int64_t) { ++times; });
    state.for_each_counter([&](std::int64_t) { ++counters; });
    key_.resize(inputs + times);
    entry_size_ = key_.size() + counters + times;
  }

  std::size_t place_of_key() const {
    std::uint64_t hash = 0;
    for (const std::int64_t value : key_) hash = 33 * hash + static_cast<std::uint64_t>(value);
    return (hash * 0x9E3779B97F4A7C15U) >> (64U - place_bits);
  }

  std::vector<std::int64_t> key_;
  std::size_t entry_size_ = 0;
  /// By hash of the key. One class may meet thousands of states, and each of a ragged mask's thousands of classes only
  /// a few.
  std::unordered_map<std::size_t, std::vector<std::int64_t>> table_;
};

}  // namespace tilelab::internal
