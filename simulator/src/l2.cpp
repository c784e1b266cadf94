#include <tilelab/internal/arithmetic.hpp>
#include <tilelab/internal/survey.hpp>

namespace tilelab::internal {
namespace {

double footprint(const TensorTraffic& traffic) { return real(traffic.first_reads) + real(traffic.written); }

}  // namespace

std::vector<L2Hits> l2_residency(const Program& program, const std::vector<Survey>& surveys) {
  // However long ago a tensor was touched, no more than all the tensors together can have pushed it out.
  std::vector<double> sizes(program.tensors.size());
  double working_set = 0;
  for (const Survey& survey : surveys) {
    for (const TensorTraffic& traffic : survey.traffic) {
      double& size = sizes[program.storage_of(traffic.tensor)];
      working_set += std::max(0.0, footprint(traffic) - size);
      size = std::max(size, footprint(traffic));
    }
  }

  std::vector<L2Hits> residency(surveys.size());
  std::vector<std::optional<double>> last_touched(program.tensors.size());
  double passed = 0;
  for (int run = program.cache == Cache::warm ? 2 : 1; run > 0; --run) {
    for (std::size_t kernel = 0; kernel < surveys.size(); ++kernel) {
      residency[kernel].entries.clear();
      for (const TensorTraffic& traffic : surveys[kernel].traffic) {
        const std::optional<double>& then = last_touched[program.storage_of(traffic.tensor)];
        const double hit = then ? l2_survival(program.machine.model(), std::min(passed - *then, working_set)) : 0;
        residency[kernel].entries.push_back({traffic.tensor, hit, hit});
      }
      const double start = passed;
      for (const TensorTraffic& traffic : surveys[kernel].traffic) {
        last_touched[program.storage_of(traffic.tensor)] = start;
        passed += footprint(traffic);
      }
    }
  }
  return residency;
}

L2Hits overall_hits(const MachineModel& machine, const Survey& survey, const L2Hits& residency) {
  L2Hits hits;
  for (const TensorTraffic& traffic : survey.traffic) {
    const double again = share(real(traffic.read - traffic.first_reads), real(traffic.read));
    const double read = (1 - again) * residency.of(traffic.tensor, Pipe::MTE2) +
                        again * l2_survival(machine, real(traffic.first_reads));
    hits.entries.push_back({traffic.tensor, read, residency.of(traffic.tensor, Pipe::MTE3)});
  }
  return hits;
}

}  // namespace tilelab::internal
