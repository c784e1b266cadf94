// Searches for the fastest schedule of a function or a suite.
#pragma once

#include <tilelab/lower.hpp>
#include <tilelab/run.hpp>

namespace tilelab {

struct Tuned {
  /// Lowered with the fastest schedule found for each kernel.
  Program program;
  Tuning tuning;
};

/// Searches tile, cores and buffers for each kernel. The result is never slower than the default schedule, or than
/// any tile of powers of two. Settings in `options.forced` stay fixed. Of the ops' own schedules, only `fuse` counts.
Tuned tune(const Function& function, const Machine& machine = {}, const LowerOptions& options = {});

/// Tunes each case, then runs it as `run` does. `save`, if given, gets an experiment file that reproduces the cycles.
std::vector<CaseReport> tune(const Suite& suite, const Overrides& overrides = {}, const RunOptions& options = {},
                             const std::filesystem::path& save = {});

}  // namespace tilelab
