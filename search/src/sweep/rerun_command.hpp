// The shell command that runs one point of a sweep again.
#pragma once

#include <tilelab/sweep.hpp>

namespace tilelab::internal {

/// "ok", "mismatch", "fault" or "error".
std::string_view point_status_name(Status status);
/// "64x128", which `--tile` reads.
std::string tile_word(const SweepPoint& point);
/// Adds a flag and its value as two words, or as one word if the value could be taken for a flag.
void add_flag(std::vector<std::string>& words, const std::string& flag, const std::string& value);

}  // namespace tilelab::internal
