// The HTML page of a run: each case's figures, timeline and tile maps.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <tilelab/case_report.hpp>

#include "support/json.hpp"

namespace tilelab::internal {

/// The page of `--html`. Its cases share one budget of bytes. With an empty path it does nothing.
class RunPage {
 public:
  RunPage(std::filesystem::path path, std::size_t case_count);

  void add(const Program& program, const CaseReport& report);
  void add_failure(const CaseReport& report);
  /// `total_us` is that of all the cases, shown or not.
  void save(double total_us);

 private:
  bool has_room() const;

  std::filesystem::path path_;
  std::size_t case_count_;
  Json::array_t cases_;
};

}  // namespace tilelab::internal
