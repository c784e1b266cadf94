// Names a run's output files, and tells the guard what the run reads and writes.
// Names are free text, so each is checked before it becomes part of a path.
#pragma once

#include <tilelab/run.hpp>
#include <vector>

#include "run/file_guard.hpp"
#include "suite/inputs.hpp"
#include "suite/suite_file.hpp"

namespace tilelab::internal {

/// Throws `Error` if `output` isn't safe as a file name.
std::filesystem::path output_path(const std::filesystem::path& folder, const std::string& output);

/// `path` for one of `case_count` cases: with several, the case's name goes before the extension.
std::filesystem::path path_for_case(const std::filesystem::path& path, const Case& source, std::size_t case_count,
                                    std::string_view option);

/// The options for one of `case_count` cases, with that case's own `out` and `trace` paths.
RunOptions options_for_case(const RunOptions& options, const Case& source, std::size_t case_count);

void guard_data(FileGuard& files, const std::string& input, const DataSource& data);

/// A guard that knows the input files of the cases and the overrides, and the dumps that `options` expects.
FileGuard guard_inputs(const std::vector<const Case*>& cases, const Overrides& overrides,
                       const RunOptions& options = {});

/// Throws `Error` unless every file that a run of the cases would write has a good name and passes the guard.
void claim_outputs(FileGuard& files, const std::vector<const Case*>& cases, const RunOptions& options);

}  // namespace tilelab::internal
