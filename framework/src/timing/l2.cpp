// Which share of each tensor a kernel finds in the L2.
#include "support/arithmetic.hpp"
#include "timing/kernel_totals.hpp"

namespace tilelab::internal {
namespace {

/// What a kernel's stores add to the L2's backlog costs it no write to main memory. `stored` sums the run's misses.
void keep_stores(const MachineModel& machine, const KernelTotals& totals, L2Hits& hits, double& stored) {
  double missing = 0;
  for (const TensorTraffic& traffic : totals.traffic)
    missing += real(traffic.written) * (1 - hits.of(traffic.tensor, Pipe::MTE3));
  const double kept = l2_backlog(machine, stored + missing) - l2_backlog(machine, stored);
  stored += missing;
  for (L2Hits::Entry& entry : hits.entries) entry.write += (1 - entry.write) * share(kept, missing);
}

}  // namespace

std::vector<L2Hits> l2_residency(const Program& program, const std::vector<KernelTotals>& all_totals) {
  // However long ago a tensor was touched, no more than all the tensors together can have pushed it out.
  std::vector<double> sizes(program.tensors.size());
  double working_set = 0;
  for (const KernelTotals& totals : all_totals) {
    for (const TensorTraffic& traffic : totals.traffic) {
      double& size = sizes[program.storage_of(traffic.tensor)];
      working_set += std::max(0.0, traffic.footprint() - size);
      size = std::max(size, traffic.footprint());
    }
  }

  std::vector<L2Hits> residency(all_totals.size());
  std::vector<std::optional<double>> last_touched(program.tensors.size());
  double passed = 0;
  double stored = 0;
  for (int run = program.cache == Cache::warm ? 2 : 1; run > 0; --run) {
    for (std::size_t kernel = 0; kernel < all_totals.size(); ++kernel) {
      residency[kernel].entries.clear();
      for (const TensorTraffic& traffic : all_totals[kernel].traffic) {
        const std::optional<double>& then = last_touched[program.storage_of(traffic.tensor)];
        const double hit = then ? l2_survival(program.machine.model(), std::min(passed - *then, working_set)) : 0;
        residency[kernel].entries.push_back({traffic.tensor, hit, hit});
      }
      keep_stores(program.machine.model(), all_totals[kernel], residency[kernel], stored);
      const double start = passed;
      for (const TensorTraffic& traffic : all_totals[kernel].traffic) {
        last_touched[program.storage_of(traffic.tensor)] = start;
        passed += traffic.footprint();
      }
    }
  }
  return residency;
}

}  // namespace tilelab::internal
