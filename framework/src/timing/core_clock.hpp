// The timing model of one core: a recurrence over its micro-ops in program order, in whole cycles from the end of the
// launch. docs/timing.md says where each demand comes from.
//
//   start = max(its pipe is free, its sources are written, the buffer that it writes is released)
//   end   = max(start + cycles, the shared memory has served it)      its pipe is free again
//   done  = end + max(0, latency - overlap * (end - start))           its result is written, its sources released
//
// So a transfer's latency delays its data but doesn't hold its pipe, and queued transfers overlap theirs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "machine/machine_model.hpp"
#include "timing/memory_turns.hpp"

namespace tilelab::internal {

/// Passes every 64-bit word of `object` to `visit`, which may change it.
template <typename Object, typename Visit>
void for_each_word(Object& object, const Visit& visit) {
  static_assert(std::has_unique_object_representations_v<Object> && alignof(Object) == sizeof(int64_t));
  auto words = std::bit_cast<std::array<int64_t, sizeof(Object) / sizeof(int64_t)>>(object);
  for (int64_t& word : words) visit(word);
  object = std::bit_cast<Object>(words);
}

class CoreClock {
 public:
  /// What one micro-op takes.
  struct Demand {
    /// Cycles on the micro-op's pipe, with the memory to itself.
    int64_t cycles = 0;
    /// Cycles on the core's share of the memory.
    int64_t shared = 0;
    int64_t latency = 0;
  };

  /// The buffers of one micro-op. An absent operand names `no_source` or `no_target`, which cause no wait.
  struct Buffers {
    int dst = no_target;
    std::array<int, source_fields.size()> sources{};
    /// A load into a later part of `dst` queues behind the load that began it, and doesn't wait for its data.
    bool continues = false;
  };
  static constexpr int no_source = 0;
  static constexpr int no_target = 1;
  static constexpr int first_buffer = 2;

  struct PipeTimes {
    int64_t free_at = 0;
    int64_t done_at = 0;
  };

  struct PipeCounters {
    int64_t busy = 0;
    int64_t wait_data = 0;
    int64_t wait_buffer = 0;
    int64_t wait_memory = 0;
    /// Cycles on the core's share of the memory.
    int64_t shared = 0;
  };

  /// `pipes` are the pipes that the kernel may use, and must outlive the clock.
  CoreClock(const MachineModel& machine, std::span<const Pipe> pipes)
      : pipes_(pipes), overlap_(static_cast<int64_t>(machine.latency_overlap.value * overlap_unit)) {}

  /// Must come before the first micro-op. A search leaves most clocks unused.
  void prepare(std::size_t buffers) { state_.buffers.resize(buffers + first_buffer); }

  /// Returns the micro-op's start cycle. Its end is the pipe's new `free_at`.
  int64_t issue(const Pipe& pipe, const Buffers& uses, const Demand& demand) {
    auto& [pipes, buffers, memory, counters] = state_;
    PipeTimes& times = pipes[pipe.index()];
    BufferTimes& target = buffers[uses.dst];
    int64_t has_data = times.free_at;
    for (const int source : uses.sources) has_data = std::max(has_data, buffers[source].written_at);
    const int64_t start = std::max({has_data, target.released_at, uses.continues ? 0 : target.written_at});
    int64_t end = start + demand.cycles;
    if (demand.shared > 0) end = std::max(end, memory.take(start, demand.shared, first_free(Flow::load)));
    const int64_t done = end + std::max<int64_t>(0, demand.latency - (end - start) * overlap_ / overlap_unit);

    PipeCounters& count = counters[pipe.index()];
    count.busy += demand.cycles;
    count.wait_data += has_data - times.free_at;
    count.wait_buffer += start - has_data;
    count.wait_memory += end - start - demand.cycles;
    count.shared += demand.shared;

    times = {end, std::max(times.done_at, done)};
    for (const int source : uses.sources) buffers[source].released_at = std::max(buffers[source].released_at, done);
    if (uses.dst != no_target)
      target = {std::max(target.written_at, done), is_transfer(pipe) ? target.released_at : done};
    return start;
  }

  const PipeTimes& times(const Pipe& pipe) const { return state_.pipes[pipe.index()]; }
  const PipeCounters& counters(const Pipe& pipe) const { return state_.counters[pipe.index()]; }

  int64_t end() const {
    int64_t last = state_.memory.free_at();
    for (const Pipe& pipe : pipes_) last = std::max(last, times(pipe).done_at);
    return last;
  }

  /// Advances to the present the times that can no longer delay anything, so that a steady state compares equal.
  void forget_the_past() {
    state_.memory.forget_before(std::min(first_free(Flow::load), first_free(Flow::store)));
    int64_t present = INT64_MAX;
    for (const Pipe& pipe : pipes_) present = std::min(present, times(pipe).free_at);
    for (BufferTimes& buffer : std::span(state_.buffers).subspan(first_buffer))
      for_each_word(buffer, [&](int64_t& time) { time = std::max(time, present); });
  }

  /// Visits every time that micro-ops on these pipes and buffers read or change. The timer's short cut can't miss one:
  /// a new member of `State` fails to compile here, and a new field of an existing member is visited automatically.
  template <typename Visit>
  void for_each_time(std::span<const Pipe> used_pipes, std::span<const int> used_buffers, const Visit& visit) {
    auto& [pipes, buffers, memory, counters] = state_;
    for (const Pipe pipe : used_pipes) for_each_word(pipes[pipe.index()], visit);
    for (const int buffer : used_buffers) for_each_word(buffers[buffer], visit);
    for_each_word(memory, visit);
  }

  template <typename Visit>
  void for_each_counter(const Visit& visit) {
    for (const Pipe& pipe : pipes_) for_each_word(state_.counters[pipe.index()], visit);
  }

 private:
  static constexpr int64_t overlap_unit = 1024;

  struct BufferTimes {
    int64_t written_at = 0;
    /// When a load may overwrite the buffer: its readers, and any vector work that wrote it, are done.
    int64_t released_at = 0;
  };

  struct State {
    std::array<PipeTimes, max_pipes> pipes{};
    std::vector<BufferTimes> buffers;
    MemoryTurns memory{};
    std::array<PipeCounters, max_pipes> counters{};
  };

  /// When the first of the pipes with that flow is free.
  int64_t first_free(Flow flow) const {
    int64_t first = INT64_MAX;
    for (const Pipe& pipe : pipes_) first = pipe.flow() == flow ? std::min(first, times(pipe).free_at) : first;
    return first;
  }

  std::span<const Pipe> pipes_;
  int64_t overlap_;
  State state_;
};

}  // namespace tilelab::internal
