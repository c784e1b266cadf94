// Says why a tuned program stays above its roofline.
#pragma once

#include <string>
#include <tilelab/report.hpp>

namespace tilelab::internal {

/// What the kernel that is furthest from its roofline spends beyond the ideal that the roofline assumes.
std::string gap_reason(const Report& report);

}  // namespace tilelab::internal
