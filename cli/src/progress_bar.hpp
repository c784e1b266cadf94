// Progress on a terminal.
#pragma once

#include <string>

#include "support/stopwatch.hpp"

namespace tilelab::cli {

/// One line on standard error, if standard error is a terminal. The line is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `done` runs from 0 to 1.
  void show(double done, const std::string& caption);

 private:
  bool on_terminal_;
  internal::Stopwatch stopwatch_;
  double drawn_at_ = 0;
  std::size_t width_ = 0;
};

}  // namespace tilelab::cli
