// The last step of every import.
#pragma once

#include <tilelab/onnx.hpp>

#include "model/region_case.hpp"

namespace tilelab::internal {

/// Gives `result` its suite, and saves the suite if the options ask. A symbol without a value is 1, with a note.
void finish_import(ImportedModel& result, const std::string& name, const MergedCases& merged);

}  // namespace tilelab::internal
