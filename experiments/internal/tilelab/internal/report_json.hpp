#pragma once

#include <tilelab/case_report.hpp>
#include <tilelab/internal/json.hpp>

namespace tilelab::internal {

/// What every command's JSON document starts with: `version` and `tool_version`.
Json document_header();

Json case_json(const CaseReport& report);
Json kernel_json(const KernelReport& kernel);
Json type_json(const TensorType& type);

}  // namespace tilelab::internal
