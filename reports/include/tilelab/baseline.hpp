// Compares a run's cycles with those of an earlier report.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <tilelab/case_report.hpp>
#include <vector>

namespace tilelab {

struct CycleChange {
  std::string name;
  /// The baseline's cycles. Absent for a case that is new, or didn't run then.
  std::optional<int64_t> before;
  /// This run's cycles. Absent for a case that is missing, or didn't run now.
  std::optional<int64_t> after;
  bool regressed = false;
};

struct BaselineComparison {
  double max_regress_percent = 0;
  std::vector<CycleChange> changes;
  /// Differences in the tool's version, the machine or the cache, which change cycles by themselves.
  std::vector<std::string> notes;
  /// If set, a case that only one side has also fails the comparison.
  bool strict = false;

  /// Whether a case regressed, no case ran both then and now, or `strict` is set and only one side has a case.
  bool failed() const;
};

/// The cycles of an earlier `--json` report.
class Baseline {
 public:
  static Baseline load(const std::filesystem::path& path);

  /// A case regresses if it is over `max_regress_percent` slower. Cases outside a given `only` don't count as missing.
  BaselineComparison compare(std::span<const CaseReport> reports, double max_regress_percent = 0,
                             const std::vector<std::string>& only = {}) const;

 private:
  struct Entry {
    std::string name;
    /// Absent if the case didn't run.
    std::optional<int64_t> cycles;
    std::string machine;
    std::string machine_hash;
    std::string cache;
  };

  std::string tool_version_;
  std::vector<Entry> entries_;
};

std::string to_text(const BaselineComparison& comparison);
/// `to_text` without the unchanged cases, or empty if the comparison passes. It suits `RunOptions::html_failure`.
std::string failure_text(const BaselineComparison& comparison);
/// The document of `to_json(reports)`, with the comparison under `baseline`.
std::string to_json(std::span<const CaseReport> reports, const BaselineComparison& comparison);

}  // namespace tilelab
