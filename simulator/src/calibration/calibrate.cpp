// Chooses which costs a table of measurements can fit, and fits them.
#include <fmt/core.h>

#include <cmath>
#include <tilelab/calibrate.hpp>
#include <tilelab/error.hpp>

#include "calibration/least_squares.hpp"
#include "calibration/probe.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The bandwidths that limit cold transfers and warm transfers.
constexpr std::array<std::string_view, 2> bandwidth_keys = {"memory_gb_per_s", "l2_gb_per_s"};

bool is_bandwidth(std::string_view key) { return std::ranges::count(bandwidth_keys, key) > 0; }

std::vector<Probe> probes_of(std::span<const Measurement> measurements) {
  if (measurements.empty()) throw Error("", "there are no measurements. Give at least one.");
  std::vector<Probe> probes;
  for (const Measurement& measurement : measurements) {
    try {
      probes.emplace_back(measurement);
    } catch (const Error& error) {
      throw error.under(fmt::format("measurements[{}]", probes.size()));
    }
  }
  return probes;
}

/// Which costs are fitted first: an op's own rate, its start-up, then shared terms. None for what is never fitted.
std::optional<int> fitting_rank(const ParameterSlot& slot, bool several_cores) {
  const std::string& key = slot.key;
  if (slot.whole || slot.get() == nullptr) return std::nullopt;
  if (key.ends_with(".startup") || key.ends_with(".latency")) return 1;
  if (key.starts_with("instructions.") || key.ends_with("bytes_per_cycle")) return key.starts_with("vector.") ? 2 : 0;
  if (is_bandwidth(key)) return several_cores ? std::optional(2) : std::nullopt;
  if (key.starts_with("vector.") || key.ends_with("_burst") || key == "misaligned_rate" || key == "miss_latency")
    return 2;
  if (key.find("load.") != std::string::npos || key.find("store.") != std::string::npos || key == "latency_overlap" ||
      key == "misaligned_span")
    return 3;
  return std::nullopt;
}

bool is_rate(const ParameterSlot& slot) {
  return slot.key.ends_with("bytes_per_cycle") || slot.key.ends_with("_rate") || is_bandwidth(slot.key);
}

/// Cycles are linear in the reciprocal of a rate, so the reciprocal is fitted. The mapping is its own inverse.
double flipped(const ParameterSlot& slot, double value) { return is_rate(slot) ? 1 / value : value; }

/// Six digits, rounded towards the cheaper side so that an exact fit doesn't gain a whole cycle.
double tidied(const ParameterSlot& slot, double value) {
  if (value < 1e-9) return slot.low;
  const double scale = std::pow(10.0, 5 - std::floor(std::log10(value)));
  const double digits = is_rate(slot) ? std::ceil(value * scale - 1e-4) : std::floor(value * scale + 1e-4);
  return std::clamp(digits / scale, slot.low, slot.high);
}

/// The costs of a machine as the unknowns of a fit.
class MachineFit {
 public:
  MachineFit(const Machine& start, std::span<const Measurement> measurements)
      : model_(start.model()), probes_(probes_of(measurements)) {
    for (const Measurement& row : measurements) give_own_costs(row);
    const bool several_cores = std::ranges::any_of(measurements, [](const Measurement& row) { return row.cores > 1; });
    for (const ParameterSlot& slot : parameter_slots(model_)) {
      const std::optional<int> rank = fitting_rank(slot, several_cores);
      if (!rank) continue;
      const auto [low, high] = std::minmax({flipped(slot, slot.low), flipped(slot, slot.high)});
      problem_.unknowns.push_back({flipped(slot, slot.get()->value), low, high, *rank});
      slots_.push_back(slot);
    }
    for (const Measurement& row : measurements) problem_.observed.push_back(row.cycles);
    problem_.predict = [this](const std::vector<double>& values) { return predict(values); };
  }
  MachineFit(const MachineFit&) = delete;
  MachineFit& operator=(const MachineFit&) = delete;

  const std::vector<ParameterSlot>& slots() const { return slots_; }
  double start_of(std::size_t slot) const { return flipped(slots_[slot], problem_.unknowns[slot].start); }

  FitSolution solve() {
    std::vector<double> guess;
    for (const Unknown& unknown : problem_.unknowns) guess.push_back(unknown.start);
    FitSolution best = solve_least_squares(problem_, guess);
    // A bandwidth that binds no row has no slope to follow. So also start from the highest bandwidth that any row
    // reached.
    for (const std::string_view key : bandwidth_keys) {
      const auto index = std::ranges::find(slots_, key, &ParameterSlot::key) - slots_.begin();
      const double peak = peak_gb_per_s(key == bandwidth_keys[0]);
      if (index == std::ssize(slots_) || peak == 0) continue;
      std::vector<double> bound = guess;
      bound[index] = std::clamp(1 / peak, problem_.unknowns[index].low, problem_.unknowns[index].high);
      FitSolution solution = solve_least_squares(problem_, bound);
      if (solution.squared_error >= best.squared_error / 2 - 1e-12) continue;
      best = std::move(solution);
      guess = bound;
    }
    return best;
  }

 private:
  /// A dtype that the chip lacks is fitted on terms of its own, so that it can't pass for a measurement of the others.
  void give_own_costs(const Measurement& row) {
    if (model_.has_dtype(row.opcode, row.dtype) || row.dtype == DType::bf16) return;
    CostsByDType& costs = model_.instructions[index_of(row.opcode)][row.with_number ? 1 : 0];
    costs.own.try_emplace(row.dtype, costs.usual);
  }

  std::vector<double> predict(const std::vector<double>& values) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      // Bypasses the range check of `set`, because a derivative at the end of a range steps just past that end.
      const ParameterSlot& slot = slots_[index];
      (slot.fixed != nullptr ? *slot.fixed : **slot.optional).value = flipped(slot, values[index]);
    }
    std::vector<double> cycles;
    cycles.reserve(probes_.size());
    for (const Probe& probe : probes_) cycles.push_back(probe.cycles(model_));
    return cycles;
  }

  double peak_gb_per_s(bool cold) const {
    double bytes_per_cycle = 0;
    for (std::size_t row = 0; row < probes_.size(); ++row) {
      if (probes_[row].is_cold() == cold)
        bytes_per_cycle = std::max(bytes_per_cycle, probes_[row].moved_bytes() / problem_.observed[row]);
    }
    return bytes_per_cycle * model_.clock_mhz.value / 1e3;
  }

  MachineModel model_;
  std::vector<Probe> probes_;
  std::vector<ParameterSlot> slots_;  // into `model_`
  FitProblem problem_;
};

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

Calibration check_machine(const Machine& machine, std::span<const Measurement> measurements) {
  const std::vector<internal::Probe> probes = internal::probes_of(measurements);
  Calibration calibration = {.machine = machine};
  for (std::size_t row = 0; row < probes.size(); ++row) {
    const int64_t predicted = internal::whole_cycles(probes[row].cycles(machine.model()));
    const double error = internal::real(predicted) / measurements[row].cycles - 1;
    calibration.rows.push_back({measurements[row], predicted, error});
    calibration.mean_error += std::abs(error) / internal::real(std::ssize(probes));
    calibration.max_error = std::max(calibration.max_error, std::abs(error));
    if (probes[row].ub_bytes() <= machine.ub_bytes()) continue;
    calibration.warnings.push_back(
        fmt::format("row {}: {} of {} x {} {} needs {} bytes of UB, but {} has {}. Check its rows and cols.", row + 1,
                    to_string(measurements[row].opcode), measurements[row].rows, measurements[row].cols,
                    to_string(measurements[row].dtype), internal::grouped(probes[row].ub_bytes()),
                    internal::shortened(machine.name()), internal::grouped(machine.ub_bytes())));
  }
  return calibration;
}

Calibration fit_machine(const Machine& start, std::span<const Measurement> measurements) {
  internal::MachineFit fit(start, measurements);
  const internal::FitSolution solution = fit.solve();
  Machine machine = start;
  std::vector<Calibration::Change> changed;
  std::vector<std::string> left_alone;
  for (std::size_t index = 0; index < fit.slots().size(); ++index) {
    const internal::ParameterSlot& slot = fit.slots()[index];
    if (solution.fitted[index]) {
      const double value = internal::tidied(slot, internal::flipped(slot, solution.values[index]));
      changed.push_back({slot.key, fit.start_of(index), value});
      machine = machine.with(slot.key, value, Source::measured);
    } else if (solution.touched[index]) {
      left_alone.push_back(slot.key);
    }
  }
  Calibration calibration = check_machine(machine, measurements);
  calibration.changed = std::move(changed);
  calibration.left_alone = std::move(left_alone);
  return calibration;
}

}  // namespace tilelab
