#pragma once

#include <tilelab/baseline.hpp>

#include "command.hpp"

namespace tilelab::cli {

/// Prints the reports of a command that runs programs, and guards their cycles.
class Reporter {
 public:
  static std::vector<Flag> flags();

  /// Reads the baseline, so that a bad one stops the command before it runs anything.
  explicit Reporter(const Arguments& arguments);

  ExitStatus report(std::span<const CaseReport> reports) const;

 private:
  bool json_;
  std::vector<std::string> cases_;
  std::optional<Baseline> baseline_;
  double max_regress_;
};

}  // namespace tilelab::cli
