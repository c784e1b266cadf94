#include <tilelab/internal/arithmetic.hpp>

#include "timing.hpp"

namespace tilelab {

std::string_view to_string(Limit limit) {
  constexpr std::array<std::string_view, 5> names = {"launch", "memory", "MTE2", "V", "MTE3"};
  return names[static_cast<std::size_t>(limit)];
}

namespace internal {
namespace {

Pipe busiest(const PerPipe<int64_t>& cycles) {
  return *std::ranges::max_element(all_pipes, {}, [&](Pipe pipe) { return cycles[pipe]; });
}

Limit limit_of(const CoreClock& clock, int64_t launch) {
  if (launch >= clock.end()) return Limit::launch;
  const Pipe pipe = *std::ranges::max_element(all_pipes, {}, [&](Pipe each) { return clock.pipe(each).busy; });
  if (clock.memory_busy() >= clock.pipe(pipe).busy) return Limit::memory;
  return PerPipe<Limit>{{Limit::MTE2, Limit::V, Limit::MTE3}}[pipe];
}

void add_pipe_times(KernelReport& report, const KernelTiming& timing) {
  const CoreClock& critical = timing.clocks[report.critical_core];
  for (const Pipe pipe : all_pipes) {
    for (const CoreClock& clock : timing.clocks)
      report.busy_cycles[pipe] += clock.pipe(pipe).busy + clock.pipe(pipe).wait_memory();
    const CoreClock::PipeTimes& times = critical.pipe(pipe);
    report.breakdown[pipe] = {timing.launch,     times.busy,          times.wait_data,
                              times.wait_buffer, times.wait_memory(), critical.end() - times.free_at};
  }
  report.bottleneck = busiest(report.busy_cycles);
  report.limit = limit_of(critical, timing.launch);
}

void add_figures(Figures& total, const Figures& part) {
  total.cycles += part.cycles;
  total.bound_cycles += part.bound_cycles;
  total.bytes_read += part.bytes_read;
  total.bytes_written += part.bytes_written;
  total.ub_peak_bytes = std::max(total.ub_peak_bytes, part.ub_peak_bytes);
  for (const auto& [opcode, count] : part.micro_ops) total.micro_ops[opcode] += count;
  for (const Pipe pipe : all_pipes) total.busy_cycles[pipe] += part.busy_cycles[pipe];
}

}  // namespace

void add_kernel(Report& report, const SurveyedProgram& surveyed, int kernel, const KernelTiming& timing) {
  const Survey& survey = surveyed.surveys[kernel];
  KernelReport& added = report.kernels.emplace_back();
  added.ops = timing.kernel.ops;
  added.tile = timing.kernel.tile;
  added.tiles = timing.kernel.tiles;
  added.cores = timing.kernel.cores;
  added.buffers = timing.kernel.buffers;
  added.ub_peak_bytes = timing.kernel.ub_bytes();
  added.start_cycle = report.cycles;
  added.cycles = timing.cycles();
  added.critical_core = timing.critical_core();
  added.bound_cycles = roofline_cycles(surveyed.program.machine.model(), survey, surveyed.residency[kernel]);
  for (const OpcodeInfo& kind : all_opcodes()) {
    const int64_t count = survey.micro_ops[static_cast<std::size_t>(kind.opcode)];
    if (count > 0) added.micro_ops[kind.opcode] = count;
  }
  for (const TensorTraffic& traffic : survey.traffic) {
    added.bytes_read += traffic.read;
    added.bytes_written += traffic.written;
  }
  add_pipe_times(added, timing);
  add_figures(report, added);
}

void finish_report(Report& report, const Machine& machine) {
  report.time_us = real(report.cycles) / machine.clock_mhz();
  report.bottleneck = busiest(report.busy_cycles);
  std::map<Limit, int64_t> cycles_by_limit = {{Limit::launch, 0}};
  for (const KernelReport& kernel : report.kernels) cycles_by_limit[kernel.limit] += kernel.cycles;
  report.limit = std::ranges::max_element(cycles_by_limit, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace internal
}  // namespace tilelab
