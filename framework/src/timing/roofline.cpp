// The cycles that no schedule of a kernel can beat, and those that no cut of a graph into kernels can.
#include "timing/roofline.hpp"

#include <map>
#include <utility>

#include "program/references.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {

namespace {

/// What one launch has to do at the least.
struct LeastWork {
  double bytes = 0;
  double main_read = 0;
  double main_written = 0;
  double load_cycles = 0;
  double store_cycles = 0;
  double vector_cycles = 0;
  double cube_cycles = 0;
  Unit unit = Unit::vector;
  bool convolves = false;

  void add(const MachineModel& machine, double read, double written, const L2Hits::Entry& hits) {
    bytes += read + written;
    main_read += read * (1 - hits.read);
    main_written += written * (1 - hits.write);
    if (unit == Unit::mixed) return;  // a mixed kernel's bytes may take any of several pipes
    load_cycles += read * link_cycles_per_byte(machine, load_pipe(unit), hits.read);
    store_cycles += written * link_cycles_per_byte(machine, store_pipe(unit), 0);
  }

  int64_t cycles(const MachineModel& machine, bool mixes) const {
    const double memory_cycles =
        MemoryShare(machine, 1, main_read, mixes ? main_written : 0).cost(bytes, main_read + main_written).cycles;
    // More cores share the pipes' work, but take longer to launch.
    double least = std::numeric_limits<double>::max();
    for (int cores = 1; cores <= machine.cores_of(unit); ++cores) {
      const auto transfers = [&](double total, const TransferCosts& costs) {
        const double held = total / cores;
        return total > 0 ? held + latency_left(costs.latency.value, held, machine.latency_overlap.value) : 0;
      };
      const int vector_cores = cores * (unit == Unit::mixed ? vector_cores_of_a_cube : 1);
      const double work =
          std::max({memory_cycles, transfers(load_cycles, machine.costs_of(load_pipe(unit))),
                    transfers(store_cycles, machine.costs_of(store_pipe(unit))), vector_cycles / vector_cores,
                    cube_cycles / std::min(cores, machine.cores_of(Unit::cube))});
      least = std::min(least, launch_cost(machine, cores, unit, convolves).cycles + work);
    }
    return static_cast<int64_t>(least);
  }
};

/// A program without a graph needs what it reads of its inputs, and writes of its outputs.
NeededTraffic own_traffic(const Program& program, const std::vector<KernelTotals>& all_totals) {
  std::map<int, int64_t> bytes;
  for (const KernelTotals& totals : all_totals) {
    for (const TensorTraffic& traffic : totals.traffic) {
      const int owner = program.storage_of(traffic.tensor);
      const GlobalTensor& tensor = program.tensors[owner];
      bytes[owner] = std::max(bytes[owner],
                              tensor.is_input ? traffic.first_reads : std::min(traffic.written, tensor.type.bytes()));
    }
  }
  NeededTraffic needed;
  for (const auto& [tensor, count] : bytes) needed.read += program.tensors[tensor].is_input ? real(count) : 0;
  for (const ProgramOutput& output : program.outputs) {
    const int owner = program.storage_of(output.tensor);
    if (!program.tensors[owner].is_input) needed.written += real(std::exchange(bytes[owner], 0));
  }
  return needed;
}

}  // namespace

int64_t roofline_cycles(const MachineModel& machine, const KernelLoops& loops, const KernelTotals& totals,
                        const L2Hits& residency) {
  if (loops.is_avoidable) return 0;
  LeastWork work{.vector_cycles = totals.least_vector_cycles,
                 .cube_cycles = totals.least_cube_cycles,
                 .unit = totals.unit,
                 .convolves = loops.tree->bodies.convolves()};
  for (const auto& [tensor, read, written, first_reads] : totals.traffic) {
    const int64_t needed = tensor < loops.partials ? written : tensor == loops.partials ? loops.result_bytes : 0;
    work.add(machine, real(first_reads), real(std::min(written, needed)),
             {tensor, residency.of(tensor, Flow::load), residency.of(tensor, Flow::store)});
  }
  return work.cycles(machine, true);
}

int64_t roofline_cycles(const MachineModel& machine, std::span<const TensorTraffic> traffic, const L2Hits& residency,
                        Unit unit) {
  LeastWork work{.unit = unit};
  for (std::size_t index = 0; index < traffic.size(); ++index)
    work.add(machine, real(traffic[index].first_reads), real(traffic[index].written), residency.entries[index]);
  return work.cycles(machine, false);
}

int64_t graph_roofline_cycles(const Program& program, const std::vector<KernelTotals>& all_totals) {
  const MachineModel& machine = program.machine.model();
  const NeededTraffic needed = program.references ? program.references->traffic : own_traffic(program, all_totals);
  const double hit = program.cache == Cache::warm ? l2_survival(machine, needed.read + needed.written) : 0;
  const double missed = needed.written * (1 - hit);
  double cached = 0;
  for (const GlobalTensor& tensor : program.tensors) cached += tensor.cached * real(tensor.type.bytes());
  LeastWork work;
  for (const KernelTotals& totals : all_totals) work.cube_cycles += totals.least_cube_cycles;
  work.add(
      machine, needed.read, needed.written,
      {0, std::min(1.0, hit + share(cached, needed.read)), hit + share(l2_backlog(machine, missed), needed.written)});
  return work.cycles(machine, needed.mixes);
}

}  // namespace tilelab::internal
