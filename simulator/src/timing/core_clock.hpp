// The recurrence that times one core.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <tilelab/micro_op.hpp>
#include <vector>

#include "isa/opcodes.hpp"

namespace tilelab::internal {

/// The timing of one core, as a recurrence over its micro-ops in program order. Cycle 0 is the end of the launch.
class CoreClock {
 public:
  /// What one micro-op takes.
  struct Demand {
    /// With the memory to itself.
    int64_t cycles = 0;
    /// For how long it holds the core's share of the memory.
    int64_t shared = 0;
  };

  struct PipeTimes {
    int64_t free_at = 0;
    int64_t busy = 0;
    int64_t wait_data = 0;
    int64_t wait_buffer = 0;

    /// A pipe is always waiting or running until it is free, so this needs no counter.
    int64_t wait_memory() const { return free_at - busy - wait_data - wait_buffer; }
  };

  /// Operands that a micro-op lacks name these two, which hold nobody up. Real buffers follow them.
  static constexpr int no_source = 0;
  static constexpr int no_target = 1;
  static constexpr int first_buffer = 2;

  explicit CoreClock(std::size_t buffers) : buffers_(buffers + first_buffer) {}

  /// Returns the micro-op's start. It ends when its pipe is next free.
  int64_t issue(Pipe pipe, int dst, int a, int b, const Demand& demand) {
    PipeTimes& times = pipes_[index_of(pipe)];
    const int64_t has_data = std::max(times.free_at, std::max(buffers_[a].written_at, buffers_[b].written_at));
    const int64_t start = std::max(has_data, buffers_[dst].unused_at);
    int64_t end = start + demand.cycles;
    if (demand.shared > 0) end = std::max(end, take_memory(start, demand.shared));

    times.wait_data += has_data - times.free_at;
    times.wait_buffer += start - has_data;
    times.busy += demand.cycles;
    times.free_at = end;
    buffers_[a].unused_at = std::max(buffers_[a].unused_at, end);
    buffers_[b].unused_at = std::max(buffers_[b].unused_at, end);
    buffers_[dst] = {end, end};
    return start;
  }

  const PipeTimes& pipe(Pipe pipe) const { return pipes_[index_of(pipe)]; }
  int64_t end() const { return std::max({pipes_[0].free_at, pipes_[1].free_at, pipes_[2].free_at, memory_free_at_}); }
  int64_t memory_busy() const { return memory_busy_; }

  /// Cuts off the parts of gaps that no transfer can reach any more, so that a steady state compares equal.
  void forget_dead_gaps() {
    const int64_t present = std::min(pipe(Pipe::MTE2).free_at, pipe(Pipe::MTE3).free_at);
    for (Gap* gap : {&earlier_gaps_, &latest_gap_}) {
      *gap = {std::max(gap->from, present), std::max(gap->to, present)};
    }
  }

  /// Every time that micro-ops on these buffers read or change. V's counts only if they use that pipe.
  template <typename Visit>
  void for_each_time(std::span<const int> buffers, bool uses_vector_pipe, const Visit& visit) {
    for (int64_t* time : {&pipes_[0].free_at, &pipes_[2].free_at, &memory_free_at_, &last_start_, &last_served_from_,
                          &earlier_gaps_.from, &earlier_gaps_.to, &latest_gap_.from, &latest_gap_.to}) {
      visit(*time);
    }
    if (uses_vector_pipe) visit(pipes_[1].free_at);
    for (const int buffer : buffers) {
      visit(buffers_[buffer].written_at);
      visit(buffers_[buffer].unused_at);
    }
  }

  template <typename Visit>
  void for_each_counter(const Visit& visit) {
    for (PipeTimes& times : pipes_) {
      for (int64_t* counter : {&times.busy, &times.wait_data, &times.wait_buffer}) visit(*counter);
    }
    visit(memory_busy_);
  }

 private:
  struct BufferTimes {
    int64_t written_at = 0;
    int64_t unused_at = 0;
  };

  /// Time in which the memory was idle.
  struct Gap {
    int64_t from = 0;
    int64_t to = 0;

    /// Serves what it can of a transfer, and returns the cycles that are left.
    int64_t serve(int64_t start, int64_t cycles) {
      const int64_t first = std::max(start, from);
      const int64_t served = std::min(to - first, cycles);
      if (served <= 0) return cycles;
      from = first + served;
      return cycles - served;
    }
  };

  /// Returns when the memory has served the transfer. It serves them in order of start, but a load often starts before
  /// stores that were issued ahead of it. So idle time stays on offer: the latest gap as it was, and those before it
  /// pushed together into one.
  int64_t take_memory(int64_t start, int64_t cycles) {
    memory_busy_ += cycles;
    if (start >= memory_free_at_) {
      const bool reachable = earlier_gaps_.to > std::max(earlier_gaps_.from, pipe(Pipe::MTE2).free_at);
      earlier_gaps_ =
          reachable ? Gap{earlier_gaps_.from, earlier_gaps_.to + latest_gap_.to - latest_gap_.from} : latest_gap_;
      latest_gap_ = {memory_free_at_, start};
      memory_free_at_ = start;
    } else {
      for (Gap* gap : {&earlier_gaps_, &latest_gap_}) {
        cycles = gap->serve(start, cycles);
        if (cycles == 0) return gap->from;
      }
    }
    memory_free_at_ += cycles;
    // It goes ahead of the last in line, whose end is already given. Those after them both wait that much longer.
    if (start < last_start_) return last_served_from_ += cycles;
    last_start_ = start;
    last_served_from_ = memory_free_at_ - cycles;
    return memory_free_at_;
  }

  std::array<PipeTimes, all_pipes.size()> pipes_{};
  std::vector<BufferTimes> buffers_;
  int64_t memory_free_at_ = 0;
  int64_t last_start_ = 0;
  int64_t last_served_from_ = 0;
  Gap earlier_gaps_;
  Gap latest_gap_;
  int64_t memory_busy_ = 0;
};

}  // namespace tilelab::internal
