#pragma once

#include <tilelab/report.hpp>

#include "timer.hpp"

namespace tilelab::internal {

/// A program that has passed its range checks, with what the timing of each kernel depends on.
struct SurveyedProgram {
  explicit SurveyedProgram(const Program& checked_program)
      : program(checked_program), surveys(survey_program(program)), residency(l2_residency(program, surveys)) {}

  KernelTiming timing_of(int kernel) const {
    KernelTiming timing(program, program.kernels[kernel], surveys[kernel], residency[kernel]);
    timing.work.resize(timing.clocks.size());
    return timing;
  }

  const Program& program;
  std::vector<Survey> surveys;
  std::vector<L2Hits> residency;
};

/// Adds a kernel whose cores have all been timed.
void add_kernel(Report& report, const SurveyedProgram& surveyed, int kernel, const KernelTiming& timing);

/// Fills in what follows from all the kernels.
void finish_report(Report& report, const Machine& machine);

}  // namespace tilelab::internal
