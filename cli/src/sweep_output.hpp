#pragma once

#include <tilelab/sweep.hpp>

#include "command.hpp"

/// What `sweep` and `merge` print and write.
namespace tilelab::cli {

std::vector<Flag> sweep_output_flags();
ExitStatus report_sweep(const SweepReport& report, const Arguments& arguments);

}  // namespace tilelab::cli
