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
  /// Times all of a kernel's cores, on up to `threads` host threads.
  KernelTiming time(int kernel, int threads) const;

  const Program& program;
  std::vector<KernelTotals> all_totals;
  std::vector<L2Hits> residency;
};

/// Adds a kernel whose cores have all been timed.
void add_kernel(Report& report, const CheckedProgram& checked, int kernel, const KernelTiming& timing);

/// Fills in what follows from all the kernels.
void finish_report(Report& report, const CheckedProgram& checked);

}  // namespace tilelab::internal
