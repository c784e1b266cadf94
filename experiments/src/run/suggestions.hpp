// Times a few changes to the schedule that the user gave.
#pragma once

#include <tilelab/case_report.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

/// Those that beat `report`, which is the experiment's own.
std::vector<Suggestion> suggestions_for(const Experiment& experiment, const Report& report);

/// Adds the report's suggestions, or what its tuning found, to its advice and to that of its slowest kernel.
void complete_advice(CaseReport& report);

}  // namespace tilelab::internal
