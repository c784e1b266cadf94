// The log of steps, which is silent unless it is turned on.
#pragma once

#include <string_view>

namespace tilelab::internal {

/// From now on, `log_step` writes to standard error. Until then it is silent.
void enable_logging();
void log_step(std::string_view subject, std::string_view step);

}  // namespace tilelab::internal
