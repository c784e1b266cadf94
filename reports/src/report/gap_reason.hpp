// Says why a tuned program stays above its roofline.
#pragma once

#include <string>
#include <tilelab/report.hpp>

namespace tilelab::internal {

/// Says where the excess cycles go in the kernel that is furthest from its roofline.
std::string gap_reason(const Report& report);

}  // namespace tilelab::internal
