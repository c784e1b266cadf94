// Turns a kernel's breakdown into a sentence on what to change.
#include "report/advice.hpp"

#include <fmt/core.h>

#include <cmath>
#include <tilelab/schedule.hpp>

#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string percent(double part, double whole) { return fmt::format("{:.0f}%", 100 * share(part, whole)); }
std::string bytes_text(double bytes) { return counted(std::llround(bytes), "byte"); }

/// Collects what could be changed, each with the cycles that it might save.
class Adviser {
 public:
  Adviser(const KernelReport& report, const KernelTiming& timing)
      : report_(report),
        timing_(timing),
        machine_(timing.program.machine),
        pipe_(report.critical_pipe),
        times_(report.breakdown[pipe_]),
        work_(timing.work[report.critical_core].pipes[index_of(pipe_)]),
        cycles_(real(report.cycles)),
        running_(real(report.cycles - timing.launch)) {}

  std::string advise() {
    constexpr double near_roofline = 0.9;
    if (real(report_.bound_cycles) >= near_roofline * cycles_) return at_the_roofline();
    weigh_cores();
    weigh_overlap();
    weigh_latency();
    if (report_.limit == Limit::memory) weigh_wasted_memory();
    if (report_.limit != Limit::memory) !is_transfer(pipe_) ? weigh_vector_work() : weigh_transfers();
    std::ranges::stable_sort(remedies_, std::greater(), &Remedy::saving);
    if (remedies_.empty()) return at_the_roofline();
    constexpr double worth_a_second_sentence = 0.15;
    const auto matters = [&](std::size_t index) {
      return index < remedies_.size() && remedies_[index].saving >= worth_a_second_sentence * cycles_;
    };
    if (report_.limit == Limit::launch)
      return matters(0) ? launch_sentence() + " " + remedies_[0].sentence : launch_sentence();
    return matters(1) ? remedies_[0].sentence + " " + remedies_[1].sentence : remedies_[0].sentence;
  }

 private:
  struct Remedy {
    double saving;
    std::string sentence;
  };

  template <typename... Parts>
  void offer(double saving, fmt::format_string<Parts...> format, Parts&&... parts) {
    constexpr double worth_saying = 0.05;
    saving = std::min(saving, real(report_.cycles - report_.bound_cycles));
    if (saving >= worth_saying * cycles_)
      remedies_.push_back({saving, fmt::format(format, std::forward<Parts>(parts)...)});
  }

  std::string launch_sentence() const {
    return fmt::format(
        "Launching {} takes {} of the cycles: fuse this kernel with its neighbours, or give it more work.",
        counted(report_.cores, "core"), percent(real(timing_.launch), cycles_));
  }

  std::string at_the_roofline() const {
    if (report_.limit == Limit::launch) return launch_sentence();
    const bool computes = report_.limit == Limit::V;
    return fmt::format("{} sets the pace, and no schedule can save more than {}: to go faster, {}.",
                       report_.limit == Limit::memory ? "The shared memory" : fmt::format("Pipe {}", to_string(pipe_)),
                       percent(cycles_ - real(report_.bound_cycles), cycles_),
                       computes ? "do less arithmetic" : "move fewer bytes, by fusion or a narrower dtype");
  }

  double launch_of(int cores) const { return launch_cost(machine_.model(), cores).cycles; }

  void weigh_cores() {
    // The work divides among the cores while the launch grows with them, which balances at a square root.
    const double per_core = std::max(launch_of(2) - launch_of(1), 1.0);
    const double best = std::clamp(std::sqrt(running_ * report_.cores / per_core), 1.0, real(machine_.cores()));
    const auto cores = static_cast<int>(std::lround(best));
    const double saving = cycles_ - launch_of(cores) - running_ * report_.cores / cores;
    if (cores < report_.cores) {
      offer(saving, "Each core takes {} cycles to launch and has {} of work: try {}.", grouped(std::llround(per_core)),
            grouped(std::llround(running_)), counted(cores, "core"));
    } else if (report_.limit != Limit::memory) {
      offer(saving, "It uses only {} of {} cores: spread the work over {}{}.", report_.cores, machine_.cores(), cores,
            report_.tiles > 0 && report_.tiles < cores ? ", with a smaller tile so that each gets one" : "");
    }
    double total = 0;
    for (const CoreClock& clock : timing_.clocks) total += real(clock.end());
    const double mean = total / report_.cores;
    offer(running_ - mean,
          "The busiest core works {:.1f} times as long as the average: choose a tile that divides the work evenly.",
          share(running_, mean));
  }

  void weigh_overlap() {
    const double waiting = real(times_.wait_data + times_.wait_buffer + times_.idle);
    const int64_t tiles_per_core = ceil_div(report_.tiles, report_.cores);
    if (report_.tiles == 0) {
      offer(waiting, "{} waits for other pipes for {} of the cycles: alternate between more buffers.", to_string(pipe_),
            percent(waiting, cycles_));
    } else if (report_.buffers == 1 && tiles_per_core > 1) {
      offer(real(times_.wait_data + times_.wait_buffer),
            "With 1 buffer, {} waits for other pipes for {} of the cycles: use 2.", to_string(pipe_),
            percent(waiting, cycles_));
    } else if (tiles_per_core <= 2) {
      // Halving the tiles hides half of the wait, but pays each start-up twice.
      offer(waiting / 2 - work_.cost[Cause::startup],
            "With {} a core the pipes hardly overlap, and {} waits for {} of the cycles: use a smaller tile.",
            counted(tiles_per_core, "tile"), to_string(pipe_), percent(waiting, cycles_));
    } else {
      if (waiting < work_.latency / report_.buffers) return;  // a smaller tile would make that worse
      offer(waiting / 2, "{} waits for other pipes for {} of the cycles: use {}.", to_string(pipe_),
            percent(waiting, cycles_),
            report_.buffers < max_buffers ? "one more buffer, or a smaller tile" : "a smaller tile");
    }
  }

  std::string way_to_longer_bursts(bool is_ragged) const {
    if (!is_ragged) return "widen the tile, or let it span whole rows";
    const std::optional<Shape> space = timing_.kernel.stream->space();
    const int last = report_.tile.rank() - 1;
    const bool stores_whole_rows = pipe_ == Pipe::MTE3 && space && last >= 0 && report_.tile[last] >= (*space)[last];
    return fmt::format("{} a multiple of {} bytes",
                       stores_whole_rows ? "the tile spans whole rows already, so make the result's rows"
                                         : "widen the tile, or let it span whole rows of",
                       machine_.model().block());
  }

  void weigh_transfers() {
    const Cost& cost = work_.cost;
    const double streaming = cost[Cause::work] * share(work_.payload_bytes, work_.moved_bytes);
    const double with_bursts = cost[Cause::work] + cost[Cause::bursts];
    const double burst = share(work_.payload_bytes, work_.bursts);
    const int64_t on_blocks = round_up(std::llround(burst), machine_.model().block());
    const bool is_ragged = work_.moved_bytes > work_.payload_bytes;
    offer(with_bursts - streaming, "{} of {}{}{} reach {} of the link rate: {}.",
          pipe_ == Pipe::MTE2 ? "Loaded rows" : "Stored rows", burst == std::round(burst) ? "" : "about ",
          bytes_text(burst), is_ragged ? fmt::format(" take {} in the UB, and", on_blocks) : "",
          percent(streaming, with_bursts), way_to_longer_bursts(is_ragged));
    offer(cost[Cause::misalignment],
          "Bursts that start off a {}-byte line cost {} of {}'s time: align the rows in storage, and the tile's start.",
          machine_.model().line_bytes.value, percent(cost[Cause::misalignment], cost.cycles), to_string(pipe_));
  }

  /// Latency doesn't hold a pipe. It shows as waiting, once the buffers are too few or too small to cover it.
  void weigh_latency() {
    if (!is_transfer(pipe_) || work_.micro_ops <= 2) return;
    const double waiting = std::min(real(times_.wait_data + times_.wait_buffer), work_.latency / report_.buffers);
    const double lost = waiting + work_.cost[Cause::startup];
    offer(lost * (1 - 1 / work_.micro_ops), "Transfers of {} lose {} of the cycles to latency: use a larger tile{}.",
          bytes_text(work_.payload_bytes / work_.micro_ops), percent(lost, cycles_),
          report_.buffers < max_buffers ? ", or more buffers" : "");
  }

  void weigh_wasted_memory() {
    const CoreWork& work = timing_.work[report_.critical_core];
    offer(work.wasted_memory,
          "Bursts that start off a {}-byte line waste {} of the memory's time: align the rows in storage, and the "
          "tile's start.",
          machine_.model().line_bytes.value, percent(work.wasted_memory, work.memory.cycles));
  }

  void weigh_vector_work() {
    const Cost& cost = work_.cost;
    offer(cost[Cause::work] * (1 - report_.lanes_used),
          "Rows fill {} of the vector lanes: make them longer, or a multiple of {} bytes.",
          percent(report_.lanes_used, 1), machine_.model().repeat_bytes.value);
    offer(
        cost[Cause::strides],
        "Gathers take {} of V's time, since rows don't start at the same place in their {}-byte blocks: make rows and "
        "their shifts multiples of that, and keep the last axis in place if you can.",
        percent(cost[Cause::strides], cost.cycles), machine_.model().block());
    if (report_.tiles > 2 * report_.cores) {
      offer(cost[Cause::startup], "Starting micro-ops takes {} of V's time: use a larger tile.",
            percent(cost[Cause::startup], cost.cycles));
    }
  }

  const KernelReport& report_;
  const KernelTiming& timing_;
  const Machine& machine_;
  Pipe pipe_;
  const Breakdown& times_;
  const PipeWork& work_;
  double cycles_;
  double running_;
  std::vector<Remedy> remedies_;
};

}  // namespace

double assumed_share(const KernelReport& report, const KernelTiming& timing) {
  const CoreWork& work = timing.work[report.critical_core];
  const Breakdown& times = report.breakdown[report.critical_pipe];
  // While the critical pipe waits, the other two are what takes the time.
  Cost own;
  Cost others;
  for (const Pipe pipe : all_pipes)
    (pipe == report.critical_pipe ? own : others).add(work.pipes[index_of(pipe)].cost, 1);
  const auto part = [](int64_t cycles, const Cost& cost) { return real(cycles) * share(cost.assumed, cost.cycles); };
  return (part(times.launch, launch_cost(timing.program.machine.model(), report.cores)) + part(times.busy, own) +
          part(times.wait_memory, work.memory) + part(times.wait_data + times.wait_buffer + times.idle, others)) /
         real(report.cycles);
}

std::string advice(const KernelReport& report, const KernelTiming& timing) { return Adviser(report, timing).advise(); }

}  // namespace tilelab::internal
