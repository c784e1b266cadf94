// Prices each micro-op of a walk, and feeds it to its core's clock.
#pragma once

#include <map>

#include "program/code_cache.hpp"
#include "program/moving_address.hpp"
#include "timing/core_clock.hpp"
#include "timing/kernel_totals.hpp"
#include "timing/run_memo.hpp"

namespace tilelab::internal {

/// What a pipe's cycles were spent on, for reports.
struct PipeWork {
  Cost cost;
  double micro_ops = 0;
  double bursts = 0;
  double payload_bytes = 0;
  double moved_bytes = 0;
  double latency = 0;
};

struct CoreWork {
  std::array<PipeWork, max_pipes> pipes;
  Cost memory;
  /// The part of `memory` that misalignment wastes.
  double wasted_memory = 0;
};

/// The conditions that all cores of a kernel are timed under, and each core's clock.
struct KernelTiming {
  KernelTiming(const Program& timed_program, const Kernel& timed_kernel, const KernelTotals& totals,
               const L2Hits& residency);
  /// The clocks point into `pipes`, which a move keeps in place.
  KernelTiming(KernelTiming&&) = default;

  /// The core that finishes last; the first of them on a tie.
  int critical_core() const;
  int64_t cycles() const { return launch + clocks[critical_core()].end(); }

  const Program& program;
  const Kernel& kernel;
  Unit unit;
  std::vector<Pipe> pipes;
  L2Hits hits;
  MemoryShare memory;
  Cost launching;
  int64_t launch;
  std::vector<CoreClock> clocks;
  /// One entry per core, or empty if only the cycles are wanted.
  std::vector<CoreWork> work;
};

/// A micro-op just after it was timed. Its cycles count from the end of the launch.
struct TimedOp {
  const TileRun& run;
  int64_t tile;
  int op;
  Pipe pipe;
  int64_t start;
  int64_t end;
  int64_t wait_memory;
};

/// The reader that times micro-ops. Each host thread has its own, for its own cores.
class Timer final : public RunReader {
 public:
  explicit Timer(KernelTiming& timing) : timing_(&timing), cache_(*timing.kernel.loops) {}

  void observe(std::function<void(const TimedOp&)> observer) { observer_ = std::move(observer); }
  /// Restarts with the same loops and buffers on another count of cores, and keeps the prices. `remembers` memoizes
  /// stretches of tiles, which pays only in a long walk.
  void start_over(KernelTiming& timing, bool remembers);
  /// The host work since `start_over`, in the units of effort.hpp, and the part of it that grows with the walk.
  int64_t effort() const { return effort_ + pricing_effort_; }
  int64_t walking_effort() const { return effort_; }
  bool read(const TileRun& run) override;
  bool read_loop(const WholeLoop& whole, const std::function<bool()>& walk) override;
  /// Times the walks from `begin` up to `end`, and completes their `KernelTiming::work`.
  void time_walks(int begin, int end);
  /// The first core asked about since `start_over` that has the same micro-ops at the same prices as `core`. Returns
  /// `core` if no twin is found, though one may exist.
  int twin_of(int core);

 private:
  /// A transfer costs more the less its address is aligned, so it has a price for each power of two up to a line.
  struct Price {
    CoreClock::Demand demand;
    double main_bytes = 0;
    /// How often the micro-op has run at this price on `core_` since the work was last booked.
    int64_t unbooked = 0;
  };

  struct PricedOp {
    Pipe pipe;
    /// Whether the micro-op moves a box of a tensor in global memory.
    bool has_address = false;
    std::array<CoreClock::Buffers, max_buffers> buffers{};
    /// By alignment. The last price is for an address that is aligned at least as well as the distances between the
    /// bursts.
    std::vector<Price> prices;
    int64_t address = 0;
    int64_t address_stride = 0;
    /// Whether the transfer's bursts depend on where its box lies.
    bool varies = false;
    int64_t phase = 0;
    MovingAddress moving;
    Storage storage;
    Transfer transfer;
    /// The cost of a micro-op without an address, and what it passes through the L2.
    Cost cost;
    double l2_bytes = 0;

    /// The bits of the address that the price depends on.
    int64_t address_mask() const { return (int64_t{1} << (prices.size() - 1)) - 1; }
    Price& price() { return prices[std::countr_zero(static_cast<std::uint64_t>(address | (address_mask() + 1)))]; }
  };

  struct Code {
    std::vector<PricedOp> ops;
    /// The micro-ops that `memo` is for, and the clock's pipes and buffers that they use in any slot.
    std::pair<int, int> repeated{};
    std::vector<Pipe> pipes;
    std::vector<int> buffers;
    RunMemo memo;
    /// Whether the prices are for the memory share of an earlier `start_over`.
    bool is_stale = false;
  };

  struct Stretch;
  /// What one loop uses, and what it has done before.
  struct KnownLoop {
    std::vector<PricedOp*> ops;
    std::vector<int> buffers;
    RunMemo memo;
    bool can_repeat = true;
  };
  struct LoopState;
  class Signer;

  Code& code_of(const TileRun& run);
  void book_work();
  void derive(const TileCode& code, std::vector<PricedOp>& ops) const;
  bool can_repeat(const TileRun& run, Code& code) const;
  void time_in_stretches(const TileRun& run, Code& code);
  bool prepare(const WholeLoop& whole, KnownLoop& known);
  void price_transfer(const MicroOp& op, const Box& box, PricedOp& priced) const;
  Cost cost_of(const Transfer& transfer) const;
  void share_memory(PricedOp& priced) const;
  void follow_box(const TileRun& run, int64_t tile, int op, PricedOp& priced);
  void book(PricedOp& priced);
  template <bool Observed>
  void time_tiles(const TileRun& run, int64_t count, std::vector<PricedOp>& ops);

  KernelTiming* timing_;
  CodeCache<Code> cache_;
  /// By the loop and its first code.
  std::map<std::pair<const void*, int>, KnownLoop> known_loops_;
  /// By the signature of a walk, the first core that had it.
  std::map<std::vector<int64_t>, int> first_cores_;
  /// Computing a signature costs a third as much as timing, so the search for twins ends after this many cores in a row
  /// without one.
  static constexpr int most_twinless = 4;
  int twinless_left_ = most_twinless;
  std::function<void(const TimedOp&)> observer_;
  bool remembers_ = true;
  int64_t pricing_effort_ = 0;
  int64_t effort_ = 0;
  int core_ = 0;
};

}  // namespace tilelab::internal
