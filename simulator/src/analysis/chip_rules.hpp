// Checks a kernel against the chip's rules. The checker reads finished micro-ops only, and shares no code with the
// lowering pass that applies the rules.
#pragma once

#include <string>
#include <tilelab/program.hpp>
#include <vector>

namespace tilelab::internal {

/// A sentence for each rule that the kernel breaks, with what would obey it. The kernel has passed its range checks.
std::vector<std::string> chip_violations(const Program& program, int kernel);

}  // namespace tilelab::internal
