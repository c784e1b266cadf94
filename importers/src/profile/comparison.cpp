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

void predict_kernel(ComparedKernel& kernel, const Machine& machine) {
  Function function = kernel_function(kernel.signature, kernel.guessed, false);
  Program program = lower(function, {}, machine);
  if (program.kernels.empty()) {
    // What is a free view to us was still a kernel on the chip, which wrote its result.
    function = kernel_function(kernel.signature, kernel.guessed, true);
    program = lower(function, {}, machine);
  }
  const Report cold = time_program(program, 1);
  const Report warm = time_program(lower(function, {}, machine, {.cache = Cache::warm}), 1);
  kernel.cold_us = cold.time_us;
  kernel.warm_us = warm.time_us;
  kernel.violations = cold.legal() ? warm.violations : cold.violations;
}

MedianErrors median_errors(const std::vector<ComparedKernel>& kernels) {
  const auto cold = [](const ComparedKernel& kernel) { return std::abs(kernel.cold_us / kernel.measured_us - 1); };
  const auto warm = [](const ComparedKernel& kernel) { return std::abs(kernel.warm_us / kernel.measured_us - 1); };
  return {median_over(kernels, cold), median_over(kernels, warm),
          median_over(kernels, [&](const ComparedKernel& kernel) { return std::min(cold(kernel), warm(kernel)); })};
}

/// Only large kernels that we compare tell the chip's size: small ones leave cores idle, and Triton's give their grid.
std::vector<std::string> core_count_warnings(const std::vector<MergedRows>& merged, const Machine& machine) {
  constexpr double large_elements = 1 << 18;
  std::map<int64_t, int64_t> votes;
  for (const MergedRows& group : merged) {
    if (!group.reason.empty() || group.kernel.signature.outputs[0].elements() < large_elements) continue;
    for (const ProfileRow* row : group.rows) {
      if (row->cores > 0) ++votes[row->cores];
    }
  }
  if (votes.empty()) return {};
  const int64_t cores = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  if (cores == machine.cores()) return {};
  std::vector<std::string> suited = Machine::builtin_names();
  std::erase_if(suited, [&](const std::string& name) { return Machine::named(name).cores() != cores; });
  suited.emplace_back("a machine file for your chip");
  return {fmt::format("the profile's large kernels mostly ran on {}, but {} has {}. Give {} {}.",
                      counted(cores, "core"), printable(machine.name()), machine.cores(), option_name("machine"),
                      joined(suited, " or "))};
}

ProfileComparison compare_rows(const std::vector<ProfileRow>& rows, const Machine& machine, int threads) {
  std::vector<MergedRows> merged = merge_profile_rows(rows);
  for_each_range(std::ssize(merged), threads, [&](int64_t begin, int64_t end) {
    for (auto group = merged.begin() + begin; group != merged.begin() + end; ++group) {
      try {
        if (group->reason.empty()) predict_kernel(group->kernel, machine);
      } catch (const Error& error) {
        group->reason = error.message();
      }
    }
  });

  ProfileComparison comparison{
      .machine = machine.name(), .rows = std::ssize(rows), .warnings = core_count_warnings(merged, machine)};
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

double ComparedKernel::saving_us() const { return std::max(measured_us - cold_us, 0.0) * internal::real(count); }

ProfileComparison compare_profile(const std::filesystem::path& path, const Overrides& overrides,
                                  const CompareOptions& options) {
  using namespace internal;
  constexpr int64_t most_bytes = int64_t{256} << 20;
  FileGuard files = guard_inputs({}, overrides);
  files.will_read("the profile", path);
  files.will_write("csv", options.csv);
  const std::vector<ProfileRow> rows = in_file(path, [&] { return read_profile(read_file(path, most_bytes)); });
  ProfileComparison comparison = compare_rows(rows, overrides.machine.value_or(Machine()), options.threads);
  if (!options.csv.empty() && !comparison.kernels.empty()) save_comparison_csv(options.csv, comparison);
  return comparison;
}

}  // namespace tilelab
