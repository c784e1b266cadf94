// Says why a tuned program stays above its roofline.
#include "report/gap_reason.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

std::string gap_reason(const Report& report) {
  if (report.cycles == report.bound_cycles) return {};
  const KernelReport& kernel = *std::ranges::max_element(
      report.kernels, {}, [](const KernelReport& each) { return each.cycles - each.bound_cycles; });
  const std::string subject =
      report.kernels.size() > 1 ? fmt::format("In {}, which loses most, ", quote(kernel.ops.back())) : "";
  if (kernel.bound_cycles == 0) return subject + "a second launch merges the partial results of a split reduction.";
  const Breakdown& times = kernel.breakdown[kernel.critical_pipe];
  const bool computes = !is_transfer(kernel.critical_pipe);
  const bool multiplies = kernel.critical_pipe == Pipe::M;
  std::vector<std::pair<int64_t, std::string_view>> losses = {
      {times.wait_data + times.wait_buffer + times.idle, "waiting for the other pipes and for latency"},
      {kernel.overheads.startup, computes ? "starting micro-ops" : "issuing transfers"},
      {kernel.overheads.bursts, "on short bursts"},
      {kernel.overheads.misalignment, "on misaligned addresses"},
      {kernel.overheads.strides, "on gathers and broadcasts"},
      {computes ? static_cast<int64_t>(real(times.busy) * (1 - (multiplies ? kernel.fractals_used : kernel.lanes_used)))
                : 0,
       multiplies ? "on part-filled fractals" : "on part-filled repeats"},
      {kernel.unit != Unit::vector && kernel.critical_pipe.flow() == Flow::load
           ? static_cast<int64_t>(real(times.busy + times.wait_memory) * (1 - 1 / kernel.reloads))
           : 0,
       "on operands that other tiles load too"}};
  std::ranges::stable_sort(losses, std::greater());
  std::vector<std::string> parts;
  for (const auto& [cycles, cause] : std::span(losses).first(3)) {
    if (cycles > 0)
      parts.push_back(fmt::format("{} {}", parts.empty() ? counted(cycles, "cycle") : grouped(cycles), cause));
  }
  return fmt::format("{}{} spends {}.", subject, to_string(kernel.critical_pipe),
                     parts.empty() ? "its time on whole blocks and cycles" : joined(parts));
}

}  // namespace tilelab::internal
