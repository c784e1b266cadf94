// Chooses a suite's cases, and turns a case's failure into its report.
#pragma once

#include <functional>
#include <optional>
#include <tilelab/run.hpp>
#include <vector>

#include "suite/suite_file.hpp"

namespace tilelab::internal {

/// The cases that `overrides` picks, in the file's order.
/// Throws `Error` if it names a case that the suite lacks, or a symbol or an input that no picked case has.
std::vector<const Case*> select_cases(const Suite& suite, const Overrides& overrides);

/// Does one case's work so that its failure stops no other. Returns the report of that failure, if there is one.
std::optional<CaseReport> failure_of(const Case& source, const std::function<void()>& work);

}  // namespace tilelab::internal
