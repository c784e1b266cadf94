// Reports of runs as JSON.
#pragma once

#include <tilelab/case_report.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

inline constexpr int report_version = 1;
/// The size limit for reading a report, which may be far longer than its experiment.
inline constexpr int64_t max_report_bytes = int64_t{4} << 30;

/// What every command's JSON document starts with: `version` and `tool_version`.
Json document_header();

Json reports_document(std::span<const CaseReport> reports);
Json case_json(const CaseReport& report);
Json kernel_json(const KernelReport& kernel);
Json type_json(const TensorType& type);

}  // namespace tilelab::internal
