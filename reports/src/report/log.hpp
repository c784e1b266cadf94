// The log of steps, which is silent unless it is turned on.
#pragma once

#include <string_view>

namespace tilelab::internal {

/// Makes `log_step` write to standard error. Until this call, `log_step` is silent.
void enable_logging();
void log_step(std::string_view subject, std::string_view step);

}  // namespace tilelab::internal
