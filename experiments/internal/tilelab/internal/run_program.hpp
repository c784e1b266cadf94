#pragma once

#include <chrono>
#include <tilelab/internal/inputs.hpp>
#include <tilelab/run.hpp>

namespace tilelab::internal {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Throws `Error` for options that exclude each other, or have no effect.
void refuse_contradictions(const Overrides& overrides, const RunOptions& options);

/// Simulates or times a program, then writes to `options.out`, `options.trace` and `options.html` as they stand.
/// Throws `Error` or `Fault`; a mismatch is in the report.
CaseReport run_program(const Program& program, const DataSources& data, const RunOptions& options);

}  // namespace tilelab::internal
