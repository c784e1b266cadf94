#pragma once

#include <algorithm>
#include <array>
#include <tilelab/micro_op.hpp>
#include <vector>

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
    PipeTimes& times = pipes_[static_cast<std::size_t>(pipe)];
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

  const PipeTimes& pipe(Pipe pipe) const { return pipes_[static_cast<std::size_t>(pipe)]; }
  int64_t end() const { return std::max({pipes_[0].free_at, pipes_[1].free_at, pipes_[2].free_at}); }
  int64_t memory_busy() const { return memory_busy_; }

 private:
  struct BufferTimes {
    int64_t written_at = 0;
    int64_t unused_at = 0;
  };

  /// Returns when the memory has served the transfer. A store is issued before the next load but often starts after
  /// it, so the idle time before the latest transfer stays on offer.
  int64_t take_memory(int64_t start, int64_t cycles) {
    memory_busy_ += cycles;
    if (start >= memory_free_at_) {
      gap_start_ = memory_free_at_;
      gap_end_ = start;
      return memory_free_at_ = start + cycles;
    }
    const int64_t from = std::max(start, gap_start_);
    const int64_t in_gap = std::min(gap_end_ - from, cycles);
    if (in_gap <= 0) return memory_free_at_ += cycles;
    gap_start_ = from + in_gap;
    return in_gap == cycles ? gap_start_ : memory_free_at_ += cycles - in_gap;
  }

  std::array<PipeTimes, all_pipes.size()> pipes_{};
  std::vector<BufferTimes> buffers_;
  int64_t memory_free_at_ = 0;
  int64_t gap_start_ = 0;
  int64_t gap_end_ = 0;
  int64_t memory_busy_ = 0;
};

}  // namespace tilelab::internal
