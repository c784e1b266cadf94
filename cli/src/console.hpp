// Standard output, messages on standard error, and the exit status that they add up to.
#pragma once

#include <span>
#include <string_view>
#include <tilelab/case_report.hpp>

#include "commands.hpp"

namespace tilelab::cli {

/// Both functions write to standard output, and throw `Error` if the write fails.
void print(std::string_view text);
void flush_output();

/// One line to standard error, such as "tilelab: warning: ...".
void complain(std::string_view kind, std::string_view message);

/// Prints the cases' warnings and errors, and returns the highest of the cases' exit statuses.
ExitStatus conclude(std::span<const CaseReport> reports);

}  // namespace tilelab::cli
