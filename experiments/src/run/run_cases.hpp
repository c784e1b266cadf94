// The loop over cases that running and tuning share: all but how a case becomes a program.
#pragma once

#include <functional>
#include <tilelab/run.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

struct LoweredForRun {
  Program program;
  Experiment experiment;
  double lowering_seconds = 0;
  std::optional<Tuning> tuning{};
};

/// Throws `Error` for overrides, options or output files that don't suit the suite. `save` is the tuned experiment.
std::vector<const Case*> cases_to_run(const Suite& suite, const Overrides& overrides, const RunOptions& options,
                                      const std::filesystem::path& save = {});

/// Runs each case's program, and writes the files. `lower_case` gets an index into `cases`, and may throw.
std::vector<CaseReport> run_cases(const std::vector<const Case*>& cases, const RunOptions& options,
                                  const std::function<LoweredForRun(std::size_t)>& lower_case);

}  // namespace tilelab::internal
