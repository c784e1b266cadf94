// Chooses a suite's cases, and turns a case's failure into its report.
#pragma once

#include <functional>
#include <optional>
#include <tilelab/run.hpp>
#include <vector>

#include "suite/suite_file.hpp"

namespace tilelab::internal {

/// The cases that `overrides` picks, in the file's order.
/// Throws `Error` if `overrides` names a case that the suite lacks, or a symbol or an input that no picked case has.
std::vector<const Case*> select_cases(const Suite& suite, const Overrides& overrides);

/// Does one case's work, and catches its failure so that other cases go on. Returns the failure's report, if any.
std::optional<CaseReport> failure_of(const Case& source, const std::function<void()>& work);

}  // namespace tilelab::internal
