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
  /// Absent for a case that is new, or didn't run then.
  std::optional<int64_t> before;
  /// Absent for a case that is missing, or didn't run now.
  std::optional<int64_t> after;
  bool regressed = false;
};

struct BaselineComparison {
  double max_regress_percent = 0;
  std::vector<CycleChange> changes;
  /// Differences in the tool's version, the machine or the cache, which change cycles by themselves.
  std::vector<std::string> notes;
  /// Set it to fail too for a case that only one side has.
  bool strict = false;

  /// A case regressed, or none ran both then and now.
  bool failed() const;
};

/// The cycles of an earlier `--json` report.
class Baseline {
 public:
  static Baseline load(const std::filesystem::path& path);

  /// A case regresses if it is more than `max_regress_percent` slower. With `only`, other cases aren't missed.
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
/// The same without the cases that stayed the same, or nothing if it passes. It suits `RunOptions::html_failure`.
std::string failure_text(const BaselineComparison& comparison);
/// The document of `to_json(reports)`, with the comparison under `baseline`.
std::string to_json(std::span<const CaseReport> reports, const BaselineComparison& comparison);

}  // namespace tilelab
