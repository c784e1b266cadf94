// The shell command that runs one point of a sweep again.
#pragma once

#include <tilelab/sweep.hpp>

namespace tilelab::internal {

/// "ok", "mismatch", "fault" or "error".
std::string_view point_status_name(Status status);
/// "64x128", which `--tile` reads.
std::string tile_word(const SweepPoint& point);

}  // namespace tilelab::internal
