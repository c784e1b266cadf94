// The cycles that no schedule of a kernel can beat.
#include "analysis/kernel_totals.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

int64_t roofline_cycles(const MachineModel& machine, const MicroOpStream& stream, const KernelTotals& totals,
                        const L2Hits& residency) {
  if (stream.is_avoidable()) return 0;
  double bytes = 0;
  double main_read = 0;
  double main_written = 0;
  double load_cycles = 0;
  double store_cycles = 0;
  for (const TensorTraffic& traffic : totals.traffic) {
    const double read = real(traffic.first_reads);
    const double written = traffic.written > 0 ? real(stream.needed_result_bytes().value_or(traffic.written)) : 0;
    const double read_hit = residency.of(traffic.tensor, Pipe::MTE2);
    bytes += read + written;
    main_read += read * (1 - read_hit);
    main_written += written * (1 - residency.of(traffic.tensor, Pipe::MTE3));
    load_cycles += read * link_cycles_per_byte(machine, Pipe::MTE2, read_hit);
    store_cycles += written * link_cycles_per_byte(machine, Pipe::MTE3, 0);
  }
  const double memory_cycles =
      MemoryShare(machine, 1, main_read, main_written).cost(bytes, main_read + main_written).cycles;

  // More cores share the pipes' work, but take longer to launch.
  double least = std::numeric_limits<double>::max();
  for (int cores = 1; cores <= static_cast<int>(machine.cores.value); ++cores) {
    const auto transfers = [&](double cycles, const TransferCosts& costs) {
      const double held = cycles / cores;
      return cycles > 0 ? held + latency_left(costs.latency.value, held, machine.latency_overlap.value) : 0;
    };
    const double work = std::max({memory_cycles, transfers(load_cycles, machine.load),
                                  transfers(store_cycles, machine.store), totals.least_vector_cycles / cores});
    least = std::min(least, launch_cost(machine, cores).cycles + work);
  }
  return static_cast<int64_t>(least);
}

}  // namespace tilelab::internal
