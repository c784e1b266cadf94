// Merges a profile's rows, times each distinct kernel cold and warm, and ranks them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>

#include "profile/profile.hpp"
#include "run/output_paths.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/option_name.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

struct MergedRows {
  ComparedKernel kernel;
  std::string reason;
  std::vector<const ProfileRow*> rows{};
};

template <typename Items, typename Measure>
double median_over(const Items& items, const Measure& measure) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), measure);
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

std::vector<MergedRows> merge_profile_rows(const std::vector<ProfileRow>& rows) {
  std::vector<MergedRows> merged;
  std::map<std::pair<KernelSignature, std::string>, std::size_t> places;
  for (const ProfileRow& row : rows) {
    const auto [place, is_new] = places.try_emplace({row.signature, row.reason}, merged.size());
    if (is_new) merged.push_back({{.signature = row.signature}, row.reason});
    merged[place->second].rows.push_back(&row);
  }
  return merged;
}

void predict_kernel(MergedRows& group, const Machine& machine,
                    const std::function<double(const ProfileRow*)>& warm_share) {
  ComparedKernel& kernel = group.kernel;
  // The rows may differ in their cores. The median row stands for all, as the median time does.
  std::ranges::stable_sort(group.rows, {}, [](const ProfileRow* one) { return std::tie(one->cores, one->hf32); });
  const ProfileRow& row = *group.rows[group.rows.size() / 2];
  KernelWork work = kernel_work(kernel.signature, row.hf32, false);
  Program program = lower(work.function, {}, machine);
  if (program.kernels.empty()) {
    // An op that is a free view in tilelab was still a kernel on the chip, which wrote its result.
    work = kernel_work(kernel.signature, false, true);
    program = lower(work.function, {}, machine);
  }
  const auto time_of = [&](const Program& timed) {
    const Report report = time_program(timed, 1);
    kernel.violations = report.violations;
    int64_t cycles = 0;
    for (const KernelReport& each : report.kernels) cycles += each.unit == Unit::vector ? 0 : each.cycles;
    return work.repeats *
           (work.counts_only_products && cycles > 0 ? real(cycles) / machine.clock_mhz() : report.time_us);
  };
  kernel.guessed = work.guessed;
  kernel.warm_us = time_of(lower(work.function, {}, machine, {.cache = Cache::warm}));
  kernel.cold_us = time_of(program);
  kernel.warm_us = std::min(kernel.warm_us, kernel.cold_us);

  // The prediction uses the kernel's own core count. Inside a step the L2 is full, so each store evicts other data.
  const int all_cores = row.is_on_cube ? machine.cube_cores() : machine.cores();
  const int cores = row.cores > 0 && row.cores < all_cores ? static_cast<int>(row.cores) : all_cores;
  const bool is_mixed = std::ranges::count(program.kernels, Unit::mixed, &Kernel::unit) > 0;
  const Schedule schedule{.cores = row.cores > 0 && !is_mixed ? std::optional(cores) : std::nullopt};
  program = lower(work.function, schedule, machine.with("l2_write_lag", 0));
  const double missing_us = time_of(program);
  program.cache = Cache::warm;
  kernel.predicted_us =
      work.setup_us * cores / all_cores + std::lerp(missing_us, time_of(program), median_over(group.rows, warm_share));
}

MedianErrors median_errors(const std::vector<ComparedKernel>& kernels) {
  const auto cold = [](const ComparedKernel& kernel) { return std::abs(kernel.cold_us / kernel.measured_us - 1); };
  const auto warm = [](const ComparedKernel& kernel) { return std::abs(kernel.warm_us / kernel.measured_us - 1); };
  return {median_over(kernels, cold), median_over(kernels, warm),
          median_over(kernels, [&](const ComparedKernel& kernel) { return std::min(cold(kernel), warm(kernel)); }),
          median_over(kernels, [](const ComparedKernel& kernel) {
            return std::abs(kernel.predicted_us / kernel.measured_us - 1);
          })};
}

ProfileComparison compare_rows(const std::vector<ProfileRow>& rows, const std::optional<Machine>& given, int threads) {
  ProfileComparison comparison{.rows = std::ssize(rows)};
  const Machine machine = machine_of(rows, given, comparison.warnings);
  comparison.machine = machine.name();
  for (const ProfileRow& row : rows) comparison.on_cores_us += row.is_on_cores ? row.time_us : 0;
  const std::vector<double> shares = warm_shares(rows, machine);
  const auto warm_share = [&](const ProfileRow* row) { return shares[row - rows.data()]; };
  std::vector<MergedRows> merged = merge_profile_rows(rows);
  for_each_range(std::ssize(merged), threads, [&](int64_t begin, int64_t end) {
    for (auto group = merged.begin() + begin; group != merged.begin() + end; ++group) {
      try {
        if (group->reason.empty()) predict_kernel(*group, machine, warm_share);
      } catch (const Error& error) {
        group->reason = error.message();
      }
    }
  });

  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (MergedRows& group : merged) {
    if (group.reason.empty()) {
      group.kernel.count = std::ssize(group.rows);
      group.kernel.measured_us = median_over(group.rows, [](const ProfileRow* row) { return row->time_us; });
      comparison.kernels.push_back(std::move(group.kernel));
      continue;
    }
    const std::string& type = group.kernel.signature.type;
    const auto [place, is_new] = places.try_emplace({type, group.reason}, comparison.left_out.size());
    if (is_new) comparison.left_out.push_back({type, group.reason});
    LeftOutKernels& entry = comparison.left_out[place->second];
    entry.count += std::ssize(group.rows);
    for (const ProfileRow* row : group.rows) entry.total_us += row->time_us;
  }
  std::ranges::stable_sort(comparison.kernels, std::greater(), &ComparedKernel::saving_us);
  std::ranges::stable_sort(comparison.left_out, std::greater(), &LeftOutKernels::total_us);
  if (!comparison.kernels.empty()) comparison.errors = median_errors(comparison.kernels);
  return comparison;
}

}  // namespace
}  // namespace internal

double ProfileTensor::elements() const {
  double count = 1;
  for (const int64_t length : shape) count *= internal::real(length);
  return count;
}

double ProfileTensor::bytes() const {
  const auto* const known = std::ranges::find(all_dtypes, dtype, [](DType each) { return to_string(each); });
  return elements() * (known == all_dtypes.end() ? 8 : size_of(*known));
}

double internal::total_bytes(const std::vector<ProfileTensor>& tensors) {
  double sum = 0;
  for (const ProfileTensor& tensor : tensors) sum += tensor.bytes();
  return sum;
}

double ProfileComparison::total_us(double ComparedKernel::*time) const {
  double sum = 0;
  for (const ComparedKernel& kernel : kernels) sum += kernel.*time * internal::real(kernel.count);
  return sum;
}

double ComparedKernel::saving_us() const { return std::max(measured_us - predicted_us, 0.0) * internal::real(count); }

ProfileComparison compare_profile(const std::filesystem::path& path, const Overrides& overrides,
                                  const CompareOptions& options) {
  using namespace internal;
  constexpr int64_t most_bytes = int64_t{256} << 20;
  FileGuard files = guard_inputs({}, overrides);
  files.will_read("the profile", path);
  files.will_write("csv", options.csv);
  const std::vector<ProfileRow> rows = in_file(path, [&] { return read_profile(read_file(path, most_bytes)); });
  ProfileComparison comparison = compare_rows(rows, overrides.machine, options.threads);
  if (!options.csv.empty() && !comparison.kernels.empty()) save_comparison_csv(options.csv, comparison);
  return comparison;
}

}  // namespace tilelab
