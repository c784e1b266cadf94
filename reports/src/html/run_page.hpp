// The HTML page of a run: each case's figures, timeline and tile maps.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <tilelab/case_report.hpp>
#include <vector>

#include "support/json.hpp"

namespace tilelab::internal {

/// The page of `--html`. The cases share one budget of bytes. With an empty path, the methods do nothing.
class RunPage {
 public:
  /// `title` and `findings` head the overview of several cases.
  RunPage(std::filesystem::path path, std::size_t case_count, std::string title = {},
          std::vector<std::string> findings = {});

  /// `ops` says what a model's region does. A case that didn't run needs no program.
  void add(const Program& program, const CaseReport& report, const std::string& ops = {});
  /// `total_us` is the time of all the cases, shown or not. `failure` heads every view. For a model, `omission` says
  /// what the total leaves out, and `step` is the data that step.js draws.
  void save(double total_us, const std::string& failure = {}, const std::string& omission = {}, Json step = {});

 private:
  std::filesystem::path path_;
  std::size_t case_count_;
  std::string title_;
  std::vector<std::string> findings_;
  Json::array_t cases_;
};

}  // namespace tilelab::internal
