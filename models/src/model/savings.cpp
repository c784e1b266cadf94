// The changes to a model that would save most, each with its timed saving.
#include "model/savings.hpp"

#include <fmt/core.h>

#include <numeric>
#include <tilelab/simulate.hpp>

#include "program/traffic.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

double time_of_kernels(const TimedRegion& region, int64_t cycles) {
  return region.report.total_us() * share(real(cycles), real(region.report.run.report.cycles));
}

/// The cycles of the kernels that read only weights, or tensors computed from weights alone.
int64_t cycles_on_weights(const TimedRegion& region) {
  const Program& program = region.program;
  std::set<int> fixed;
  for (const std::string& name : region.weights) {
    const auto tensor = std::ranges::find(program.tensors, name, &GlobalTensor::name);
    if (tensor != program.tensors.end()) fixed.insert(static_cast<int>(tensor - program.tensors.begin()));
  }
  int64_t cycles = 0;
  for (std::size_t index = 0; index < program.kernels.size(); ++index) {
    const std::vector<TensorTraffic> traffic = traffic_of(*program.kernels[index].loops);
    const auto varies = [&](const TensorTraffic& one) {
      return one.read > 0 && !fixed.contains(program.storage_of(one.tensor));
    };
    if (fixed.empty() || std::ranges::any_of(traffic, varies)) continue;
    for (const TensorTraffic& one : traffic) fixed.insert(program.storage_of(one.tensor));
    cycles += region.report.run.report.kernels[index].cycles;
  }
  return cycles;
}

double saving_in_bf16(const TimedRegion& region) {
  const auto is_wide = [](const GlobalTensor& tensor) { return tensor.is_input && tensor.type.dtype() == DType::fp32; };
  if (!region.report.run.ran() || std::ranges::none_of(region.program.tensors, is_wide)) return 0;
  try {
    Experiment narrow = region.experiment;
    narrow.graph.function = in_bf16(narrow.graph.function);
    return time_of_kernels(region, region.report.run.report.cycles - time_program(narrow.lowered(), 1).cycles);
  } catch (const Error&) {
    return 0;  // one of the region's numbers or ops needs fp32
  }
}

}  // namespace

bool changes_cube_layout(std::string_view part, std::string_view operands) {
  const std::string_view own = part.substr(part.rfind('.') + 1);
  if (own.size() > 2 && own[1] == '_') return operands.find(own[0]) != std::string_view::npos;
  return own == "unblocked" || own == "filters" || own == "cropped";
}

std::vector<NamedTime> find_savings(std::span<const TimedRegion> regions, double total_us, int threads) {
  constexpr std::size_t most_retimed = 10;
  constexpr std::size_t most_savings = 4;
  constexpr double least_share = 0.01;
  std::vector<double> narrowed(std::min(most_retimed, regions.size()));
  for_each_range(std::ssize(narrowed), threads, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) narrowed[index] = saving_in_bf16(regions[index]);
  });
  std::vector<NamedTime> savings = {
      {fmt::format("Use bf16 for fp32. That is timed on the {} alone.",
                   counted(std::ssize(narrowed), "dearest region")),
       std::reduce(narrowed.begin(), narrowed.end())},
      {"Run the kernels that read only weights, such as their layout changes, once before the first step."},
      {"Keep images in NC1HWC0 from one convolution to the next, so that their layout changes go."}};
  for (const TimedRegion& region : regions) {
    if (!region.report.run.ran()) continue;
    savings[1].time_us += time_of_kernels(region, cycles_on_weights(region));
    int64_t blocking = 0;
    for (const KernelReport& kernel : region.report.run.report.kernels) {
      const auto changes_layout = [](const std::string& op) { return changes_cube_layout(op, "x"); };
      blocking += std::ranges::all_of(kernel.ops, changes_layout) ? kernel.cycles : 0;
    }
    savings[2].time_us += time_of_kernels(region, blocking);
    if (blocking > 0) continue;
    savings.push_back(
        {fmt::format("Avoid the kernels of {} that only pad, slice or rearrange.", region.report.run.name),
         region.report.layout_us * real(region.report.run.count)});
  }
  std::erase_if(savings, [&](const NamedTime& saving) { return saving.time_us <= least_share * total_us; });
  std::ranges::stable_sort(savings, std::greater(), &NamedTime::time_us);
  savings.resize(std::min(most_savings, savings.size()));
  return savings;
}

}  // namespace tilelab::internal
