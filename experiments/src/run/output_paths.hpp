#pragma once

#include <tilelab/run.hpp>
#include <vector>

#include "suite/suite_file.hpp"

/// Where a run's files go. Names are free text, so each is checked before it becomes part of a path.
namespace tilelab::internal {

/// Throws `Error` if the name can't safely be a file's.
std::filesystem::path output_path(const std::filesystem::path& folder, const std::string& output);

/// `path` for one of `case_count` cases: with several, the case's name goes before the extension.
std::filesystem::path path_for_case(const std::filesystem::path& path, const Case& source, std::size_t case_count,
                                    const std::string& flag);

/// How a file in `folder` refers to `path`.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& path);

/// The options for one of `case_count` cases, with `out` and `trace` made its own.
RunOptions options_for_case(const RunOptions& options, const Case& source, std::size_t case_count);

/// Throws `Error` if any of the cases would be refused a file for its name or an output's.
void check_destinations(const std::vector<const Case*>& cases, const RunOptions& options);

}  // namespace tilelab::internal
