// Runs a saved or hand-written program.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

/// Executes and times a program file, and reports as `run` does. Of the overrides it takes `machine`, `cache` and
/// `inputs`. A malformed file throws `Error`; a fault is in the report.
CaseReport replay(const std::filesystem::path& path, const Overrides& overrides = {}, const RunOptions& options = {});

}  // namespace tilelab
