#pragma once

#include <tilelab/internal/suite_file.hpp>
#include <tilelab/run.hpp>
#include <vector>

/// Where a run's files go. Names are free text, so each is checked before it becomes part of a path.
namespace tilelab::internal {

/// Throws `Error` if the name can't safely be a file's.
std::filesystem::path output_path(const std::filesystem::path& folder, const std::string& output);

/// The options for one of `case_count` cases, with `out` and `trace` made its own.
RunOptions options_for_case(const RunOptions& options, const Case& source, std::size_t case_count);

/// Throws `Error` if any of the cases would be refused a file for its name or an output's.
void check_destinations(const std::vector<const Case*>& cases, const RunOptions& options);

}  // namespace tilelab::internal
