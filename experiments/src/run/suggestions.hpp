// Times a few changes to the schedule that the user gave.
#pragma once

#include <tilelab/case_report.hpp>

#include "suite/experiment.hpp"

namespace tilelab::internal {

/// The changes of schedule that beat `report`, which is the report of the experiment as given.
std::vector<Suggestion> suggestions_for(const Experiment& experiment, const Report& report);

/// Adds the report's suggestions, or what its tuning found, to the advice of the run and of its slowest kernel.
void complete_advice(CaseReport& report);

}  // namespace tilelab::internal
