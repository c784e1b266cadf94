// Gathers the clocks and totals of each kernel into a report.
#include <cmath>
#include <tilelab/error.hpp>

#include "analysis/chip_rules.hpp"
#include "analysis/races.hpp"
#include "isa/opcodes.hpp"
#include "report/advice.hpp"
#include "report/time_program.hpp"
#include "support/arithmetic.hpp"
#include "timing/roofline.hpp"

namespace tilelab {

namespace internal {
namespace {

Pipe busiest(const Figures& figures) {
  return *std::ranges::max_element(figures.pipes, {}, [&](Pipe pipe) { return figures.busy_cycles[pipe]; });
}

double gigabytes_per_second(const Figures& figures, const Machine& machine) {
  return share(real(figures.bytes_read + figures.bytes_written), real(figures.cycles)) * machine.clock_mhz() / 1e3;
}

Limit limit_of(const KernelReport& report, const CoreClock& clock, int64_t launch) {
  if (launch >= clock.end()) return Limit::launch;
  int64_t shared = 0;
  for (const Pipe pipe : report.pipes) shared += clock.counters(pipe).shared;
  return shared >= clock.counters(report.critical_pipe).busy ? Limit::memory : Limit{report.critical_pipe};
}

void add_pipe_times(KernelReport& report, const KernelTiming& timing) {
  const CoreClock& critical = timing.clocks[report.critical_core];
  for (const Pipe pipe : report.pipes) {
    for (const CoreClock& clock : timing.clocks)
      report.busy_cycles[pipe] += clock.counters(pipe).busy + clock.counters(pipe).wait_memory;
    const CoreClock::PipeCounters& times = critical.counters(pipe);
    report.breakdown[pipe] = {timing.launch,     times.busy,        times.wait_data,
                              times.wait_buffer, times.wait_memory, critical.end() - critical.times(pipe).free_at};
  }
  report.bottleneck = busiest(report);
  report.critical_pipe =
      *std::ranges::max_element(report.pipes, {}, [&](Pipe pipe) { return critical.counters(pipe).busy; });
  const Cost& cost = timing.work[report.critical_core].pipes[report.critical_pipe.index()].cost;
  report.overheads = {std::llround(cost[Cause::startup]), std::llround(cost[Cause::bursts]),
                      std::llround(cost[Cause::misalignment]), std::llround(cost[Cause::strides])};
  report.limit = limit_of(report, critical, timing.launch);
}

void add_product_figures(KernelReport& report, const KernelTiming& timing, const KernelTotals& totals) {
  report.unit = timing.unit;
  report.macs = totals.macs;
  report.folded = timing.kernel.folded;
  report.l1_depth = timing.kernel.l1_depth;
  if (report.unit == Unit::vector) return;
  report.split_k = static_cast<int>(timing.kernel.loops->distribution.parts);
  double multiplying = 0;
  for (const CoreWork& core : timing.work) multiplying += core.pipes[Pipe::M.index()].cost[Cause::work];
  report.fractals_used = share(totals.least_cube_cycles, multiplying);
  double read = 0;
  double different = 0;
  for (const TensorTraffic& traffic : totals.traffic) {
    read += real(traffic.read);
    different += real(traffic.first_reads);
  }
  report.reloads = share(read, different);
}

void add_figures(Figures& total, const Figures& part) {
  total.cycles += part.cycles;
  total.bound_cycles += part.bound_cycles;
  total.macs = checked_add(total.macs, part.macs);
  total.violations.insert(total.violations.end(), part.violations.begin(), part.violations.end());
  total.bytes_read += part.bytes_read;
  total.bytes_written += part.bytes_written;
  total.ub_peak_bytes = std::max(total.ub_peak_bytes, part.ub_peak_bytes);
  for (const auto& [opcode, count] : part.micro_ops) total.micro_ops[opcode] += count;
  for (const Pipe pipe : part.pipes) total.busy_cycles[pipe] += part.busy_cycles[pipe];
}

}  // namespace

void add_kernel(Report& report, const CheckedProgram& checked, int kernel, const KernelTiming& timing) {
  const KernelTotals& totals = checked.all_totals[kernel];
  report.kernels.reserve(checked.all_totals.size());
  KernelReport& added = report.kernels.emplace_back();
  added.pipes = timing.pipes;
  add_product_figures(added, timing, totals);
  added.ops = timing.kernel.ops;
  added.why_separate = timing.kernel.why_separate;
  added.tile = timing.kernel.tile;
  added.tiles = timing.kernel.tiles;
  added.cores = timing.kernel.cores;
  added.buffers = timing.kernel.buffers;
  added.ub_peak_bytes = timing.kernel.ub_bytes() / (timing.unit == Unit::mixed ? vector_cores_of_a_cube : 1);
  added.start_cycle = report.cycles;
  added.cycles = timing.cycles();
  added.critical_core = timing.critical_core();
  added.bound_cycles =
      roofline_cycles(checked.program.machine.model(), *timing.kernel.loops, totals, checked.residency[kernel]);
  for (const OpcodeInfo& kind : all_opcodes()) {
    const int64_t count = totals.micro_ops[index_of(kind.opcode)];
    if (count > 0) added.micro_ops[kind.opcode] = count;
  }
  for (const TensorTraffic& traffic : totals.traffic) {
    added.bytes_read += traffic.read;
    added.bytes_written += traffic.written;
  }
  add_pipe_times(added, timing);
  added.lanes_used = share(totals.lanes.used, totals.lanes.offered);
  added.gb_per_s = gigabytes_per_second(added, checked.program.machine);
  added.assumed_share = assumed_share(added, timing);
  added.advice = advice(added, timing);
  added.violations = chip_violations(checked.program, kernel);
  add_figures(report, added);
  std::ranges::move(race_warnings(checked.program, kernel, totals), std::back_inserter(report.warnings));
}

void finish_report(Report& report, const CheckedProgram& checked) {
  const Machine& machine = checked.program.machine;
  const bool has_products =
      std::ranges::any_of(report.kernels, [](const KernelReport& kernel) { return kernel.unit != Unit::vector; });
  report.pipes = machine.model().pipes_of(has_products ? Unit::mixed : Unit::vector);
  report.graph_bound_cycles = std::min(report.bound_cycles, graph_roofline_cycles(checked.program, checked.all_totals));
  report.time_us = real(report.cycles) / machine.clock_mhz();
  report.bottleneck = busiest(report);
  std::map<Limit, int64_t> cycles_by_limit = {{Limit::launch, 0}};
  for (const KernelReport& kernel : report.kernels) {
    cycles_by_limit[kernel.limit] += kernel.cycles;
    report.assumed_share += kernel.assumed_share * share(real(kernel.cycles), real(report.cycles));
    report.lanes_used +=
        kernel.lanes_used * share(real(kernel.busy_cycles[Pipe::V]), real(report.busy_cycles[Pipe::V]));
  }
  report.gb_per_s = gigabytes_per_second(report, machine);
  if (!report.kernels.empty())
    report.advice = std::ranges::max_element(report.kernels, {}, &KernelReport::cycles)->advice;
  report.limit = std::ranges::max_element(cycles_by_limit, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace internal
}  // namespace tilelab
