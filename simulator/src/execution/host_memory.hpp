// Refuses a run that the host's memory can't hold.
#pragma once

#include <tilelab/simulate.hpp>

namespace tilelab::internal {

/// As `require_host_memory`, for a caller that already holds the inputs.
void require_memory_beside_inputs(const Program& program, bool verify);

}  // namespace tilelab::internal
