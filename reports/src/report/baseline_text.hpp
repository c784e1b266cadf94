// A failed comparison with a baseline, in few words.
#pragma once

#include <tilelab/baseline.hpp>

namespace tilelab::internal {

/// For the page: the comparison without the rows of cases that stayed the same, or nothing if it passes.
std::string failure_text(const BaselineComparison& comparison);

}  // namespace tilelab::internal
