#pragma once

#include <string>
#include <tilelab/case_report.hpp>

namespace tilelab::internal {

/// "24 COPY_IN, 24 COPY_OUT, 3 PAD", or "none".
std::string micro_op_counts(const Figures& figures);

}  // namespace tilelab::internal
