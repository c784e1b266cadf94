// Writes a sweep's report as JSON, and reads it back for merging.
#pragma once

#include <tilelab/sweep.hpp>

namespace tilelab::internal {

/// Reads what `write_json` wrote. Throws `Error`, naming the file, for any other document.
SweepReport load_sweep_report(const std::filesystem::path& path);

}  // namespace tilelab::internal
