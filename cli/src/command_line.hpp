// Turns the words of a command line into a command and its options.
#pragma once

#include "commands.hpp"

namespace tilelab::cli {

using Command = ExitStatus (*)(const Options&);

/// `words` follow the program's name. Returns null after printing the help or the version.
/// Throws `Error` for a mistake in the words.
Command parse_command_line(const std::vector<std::string>& words, Options& options);

/// The flag for an option that a library's message names: "--timing-only" for "timing_only".
std::string flag_for(std::string_view option);

}  // namespace tilelab::cli
