// Programs as JSON Lines files.
#pragma once

#include <filesystem>
#include <tilelab/program.hpp>

namespace tilelab {

/// Streams the program out as JSON Lines. Its references stay behind, so a loaded program can't be verified.
void save_program(const std::filesystem::path& path, const Program& program);

/// Throws `Error`, with the line's number, for a malformed line. The micro-ops are kept in a temporary file, not in
/// memory. Addresses are checked when the program runs.
Program load_program(const std::filesystem::path& path);

}  // namespace tilelab
