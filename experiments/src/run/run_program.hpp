// Simulates or times one program, compares its outputs, and writes its files.
#pragma once

#include <tilelab/run.hpp>

#include "suite/inputs.hpp"
#include "support/stopwatch.hpp"

namespace tilelab::internal {

struct Experiment;

/// Throws `Error` for options that exclude each other, or have no effect.
void refuse_contradictions(const Overrides& overrides, const RunOptions& options);

/// Simulates or times a program, then writes to `options.out`, `options.trace` and `options.html` as they stand.
/// Throws `Error` or `Fault`; a mismatch is in the report. `experiment` is what the program was lowered from.
CaseReport run_program(const Program& program, const DataSources& data, const RunOptions& options,
                       const Experiment* experiment = nullptr);

}  // namespace tilelab::internal
