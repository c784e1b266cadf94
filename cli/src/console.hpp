// Standard output, messages on standard error, and the exit status that they add up to.
#pragma once

#include <span>
#include <string_view>
#include <tilelab/case_report.hpp>

#include "commands.hpp"

namespace tilelab::cli {

/// To standard output. Both throw `Error` if it can't be written.
void print(std::string_view text);
void flush_output();

/// One line to standard error, such as "tilelab: warning: ...".
void complain(std::string_view kind, std::string_view message);

/// Tells the cases' warnings and errors, and returns the highest of their exit statuses.
ExitStatus conclude(std::span<const CaseReport> reports);

}  // namespace tilelab::cli
