// Turns a kernel's breakdown into a sentence on what costs it most. It proposes no schedule, since only timing one
// tells whether it is faster.
#include "report/advice.hpp"

#include <fmt/core.h>

#include <cmath>

#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string bytes_text(double bytes) { return counted(std::llround(bytes), "byte"); }

/// Collects the causes of lost time, each with about how many cycles it costs.
class Adviser {
 public:
  Adviser(const KernelReport& report, const KernelTiming& timing)
      : report_(report),
        timing_(timing),
        machine_(timing.program.machine),
        pipe_(report.critical_pipe),
        times_(report.breakdown[pipe_]),
        work_(timing.work[report.critical_core].pipes[pipe_.index()]),
        cycles_(real(report.cycles)),
        running_(real(report.cycles - timing.launch)) {}

  std::string advise() {
    constexpr double near_roofline = 0.9;
    if (real(report_.bound_cycles) >= near_roofline * cycles_) return at_the_roofline();
    weigh_cores();
    weigh_overlap();
    weigh_latency();
    if (report_.limit == Limit::memory) weigh_wasted_memory();
    if (report_.limit != Limit::memory && pipe_ == Pipe::V) weigh_vector_work();
    if (report_.unit != Unit::vector) weigh_cube_work();
    if (report_.limit != Limit::memory && work_.bursts > 0) weigh_transfers();
    std::ranges::stable_sort(losses_, std::greater(), &Loss::cycles);
    if (losses_.empty()) return at_the_roofline();
    constexpr double worth_a_second_sentence = 0.15;
    const auto matters = [&](std::size_t index) {
      return index < losses_.size() && losses_[index].cycles >= worth_a_second_sentence * cycles_;
    };
    if (report_.limit == Limit::launch)
      return matters(0) ? launch_sentence() + " " + losses_[0].sentence : launch_sentence();
    return matters(1) ? losses_[0].sentence + " " + losses_[1].sentence : losses_[0].sentence;
  }

 private:
  struct Loss {
    double cycles;
    std::string sentence;
  };

  template <typename... Parts>
  void blame(double lost, fmt::format_string<Parts...> format, Parts&&... parts) {
    constexpr double worth_saying = 0.05;
    lost = std::min(lost, real(report_.cycles - report_.bound_cycles));
    if (lost >= worth_saying * cycles_) losses_.push_back({lost, fmt::format(format, std::forward<Parts>(parts)...)});
  }

  std::string launch_sentence() const {
    return fmt::format(
        "Launching {} takes {} of the cycles: fuse this kernel with its neighbours, or give it more work.",
        counted(report_.cores, "core"), percent_of(real(timing_.launch), cycles_));
  }

  std::string at_the_roofline() const {
    if (report_.limit == Limit::launch) return launch_sentence();
    const bool computes = !is_transfer(report_.limit.pipe);
    return fmt::format("{} sets the pace, and no schedule can save more than {}: to go faster, {}.",
                       report_.limit == Limit::memory ? "The shared memory" : fmt::format("Pipe {}", to_string(pipe_)),
                       percent_of(cycles_ - real(report_.bound_cycles), cycles_),
                       computes ? "do less arithmetic" : "move fewer bytes, by fusion or a narrower dtype");
  }

  void weigh_cores() {
    if (report_.limit != Limit::memory && report_.limit != Limit::launch) {
      const int all = machine_.model().cores_of(report_.unit);
      blame(running_ * (1 - share(report_.cores, all)), "It uses only {} of {} cores.", report_.cores, all);
    }
    double total = 0;
    for (const CoreClock& clock : timing_.clocks) total += real(clock.end());
    const double mean = total / report_.cores;
    blame(running_ - mean, "The busiest core works {:.1f} times as long as the average.", share(running_, mean));
  }

  void weigh_overlap() {
    const double waiting = real(times_.wait_data + times_.wait_buffer + times_.idle);
    const int64_t tiles_per_core = ceil_div(report_.tiles, report_.cores);
    const std::string setting = report_.tiles == 0    ? ""
                                : tiles_per_core <= 2 ? fmt::format("With {} a core, ", counted(tiles_per_core, "tile"))
                                                      : fmt::format("With {}, ", counted(report_.buffers, "buffer"));
    blame(waiting - latency_wait(), "{}{} waits for other pipes for {} of the cycles.", setting, to_string(pipe_),
          percent_of(waiting, cycles_));
  }

  void weigh_transfers() {
    const Cost& cost = work_.cost;
    const double streaming = cost[Cause::work] * share(work_.payload_bytes, work_.moved_bytes);
    const double with_bursts = cost[Cause::work] + cost[Cause::bursts];
    const double burst = share(work_.payload_bytes, work_.bursts);
    const int64_t on_blocks = round_up(std::llround(burst), machine_.model().block());
    const bool is_ragged = work_.moved_bytes > work_.payload_bytes;
    blame(with_bursts - streaming, "{} of {}{}{} reach {} of the link rate.",
          pipe_.flow() == Flow::load ? "Loaded rows" : "Stored rows", burst == std::round(burst) ? "" : "about ",
          bytes_text(burst), is_ragged ? fmt::format(" take {} in the UB, and", on_blocks) : "",
          percent_of(streaming, with_bursts));
    blame(cost[Cause::misalignment], "Bursts that start off a {}-byte line cost {} of {}'s time.",
          machine_.model().line_bytes.value, percent_of(cost[Cause::misalignment], cost.cycles), to_string(pipe_));
  }

  /// Latency doesn't hold a pipe. It shows as waiting, once the buffers are too few or too small to cover it.
  double latency_wait() const {
    if (work_.bursts == 0 || work_.micro_ops <= 2) return 0;
    return std::min(real(times_.wait_data + times_.wait_buffer), work_.latency / report_.buffers);
  }

  void weigh_latency() {
    if (latency_wait() == 0) return;
    const double lost = latency_wait() + work_.cost[Cause::startup];
    blame(lost, "Transfers of {} lose {} of the cycles to latency.", bytes_text(work_.payload_bytes / work_.micro_ops),
          percent_of(lost, cycles_));
  }

  void weigh_wasted_memory() {
    const CoreWork& work = timing_.work[report_.critical_core];
    blame(work.wasted_memory, "Bursts that start off a {}-byte line waste {} of the memory's time.",
          machine_.model().line_bytes.value, percent_of(work.wasted_memory, work.memory.cycles));
  }

  void weigh_cube_work() {
    const Cost& cost = work_.cost;
    if (pipe_ == Pipe::M) {
      blame(cost[Cause::work] * (1 - report_.fractals_used),
            "Padding fills {} of the fractals that the cube multiplies.", percent_of(1 - report_.fractals_used, 1));
      blame(cost[Cause::startup], "Starting MMADs takes {} of M's time.",
            percent_of(cost[Cause::startup], cost.cycles));
    } else if (pipe_.flow() == Flow::move) {
      blame(cost.cycles - real(report_.breakdown[Pipe::M].busy), "Filling L0 takes longer than multiplying{}.",
            cost[Cause::strides] > cost[Cause::work] / 2 ? ", as img2col is slow at this stride" : "");
    } else if (pipe_.flow() == Flow::load || report_.limit == Limit::memory) {
      blame(running_ - std::max(running_ / report_.reloads, real(report_.breakdown[Pipe::M].busy)),
            "Loads set the pace, since the tiles read each byte of the operands {:.1f} times.", report_.reloads);
    }
  }

  void weigh_vector_work() {
    const Cost& cost = work_.cost;
    blame(cost[Cause::work] * (1 - report_.lanes_used),
          "Rows fill {} of the vector lanes, which take {} bytes at once.", percent_of(report_.lanes_used, 1),
          machine_.model().repeat_bytes.value);
    blame(cost[Cause::strides],
          "Gathers take {} of V's time, since rows don't start at the same place in their {}-byte blocks.",
          percent_of(cost[Cause::strides], cost.cycles), machine_.model().block());
    blame(cost[Cause::startup], "Starting micro-ops takes {} of V's time.",
          percent_of(cost[Cause::startup], cost.cycles));
  }

  const KernelReport& report_;
  const KernelTiming& timing_;
  const Machine& machine_;
  Pipe pipe_;
  const Breakdown& times_;
  const PipeWork& work_;
  double cycles_;
  double running_;
  std::vector<Loss> losses_;
};

}  // namespace

double assumed_share(const KernelReport& report, const KernelTiming& timing) {
  const CoreWork& work = timing.work[report.critical_core];
  const Breakdown& times = report.breakdown[report.critical_pipe];
  // While the critical pipe waits, the other pipes take the time.
  Cost own;
  Cost others;
  for (const Pipe pipe : report.pipes)
    (pipe == report.critical_pipe ? own : others).add(work.pipes[pipe.index()].cost, 1);
  const auto part = [](int64_t cycles, const Cost& cost) { return real(cycles) * share(cost.assumed, cost.cycles); };
  return (part(times.launch, timing.launching) + part(times.busy, own) + part(times.wait_memory, work.memory) +
          part(times.wait_data + times.wait_buffer + times.idle, others)) /
         real(report.cycles);
}

std::string advice(const KernelReport& report, const KernelTiming& timing) {
  std::string causes = Adviser(report, timing).advise();
  if (report.unit == Unit::vector) return causes;
  return fmt::format("{} The cube is busy for {} of the cycles.", causes,
                     percent_of(real(report.breakdown[Pipe::M].busy), real(report.cycles)));
}

}  // namespace tilelab::internal
