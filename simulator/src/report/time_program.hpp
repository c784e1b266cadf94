// Times whole programs without data.
#pragma once

#include <tilelab/report.hpp>

#include "analysis/range_checks.hpp"
#include "timing/timer.hpp"

namespace tilelab::internal {

/// A program that has passed its range checks, with what the timing of each kernel depends on.
struct CheckedProgram {
  explicit CheckedProgram(const Program& checked_program)
      : program(checked_program), all_totals(check_and_total(program)), residency(l2_residency(program, all_totals)) {}

  KernelTiming timing_of(int kernel) const {
    KernelTiming timing(program, program.kernels[kernel], all_totals[kernel], residency[kernel]);
    timing.work.resize(timing.clocks.size());
    return timing;
  }

  const Program& program;
  std::vector<KernelTotals> all_totals;
  std::vector<L2Hits> residency;
};

/// A race of one kernel against the clock.
struct Race {
  int64_t deadline = INT64_MAX;
  /// It goes first, as the likeliest to pass the deadline.
  int first_core = 0;
};

/// A kernel's cycles, launch included. Gives up with nothing once they are sure to pass the deadline. Adds the host's
/// work to `effort`, as `Timer::effort` counts it.
std::optional<int64_t> kernel_cycles(const Program& program, const Kernel& kernel, const KernelTotals& totals,
                                     const L2Hits& residency, const Race& race, int64_t& effort);

/// Adds a kernel whose cores have all been timed.
void add_kernel(Report& report, const CheckedProgram& checked, int kernel, const KernelTiming& timing);

/// Fills in what follows from all the kernels.
void finish_report(Report& report, const CheckedProgram& checked);

}  // namespace tilelab::internal
