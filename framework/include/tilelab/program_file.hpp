// Programs as JSON Lines files.
#pragma once

#include <filesystem>
#include <tilelab/program.hpp>

namespace tilelab {

/// Writes the program as JSON Lines: as loops or, with `unroll`, as a line for each micro-op that runs. References
/// aren't saved, so a loaded program can't be verified.
void save_program(const std::filesystem::path& path, const Program& program, bool unroll = false);

/// Throws `Error`, with the line's number, for a malformed line. A long program is kept in a temporary file, not in
/// memory. Addresses are checked when the program runs.
Program load_program(const std::filesystem::path& path);

}  // namespace tilelab
