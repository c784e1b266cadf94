// A sweep's progress on a terminal.
#pragma once

#include <cstdint>

#include "run/run_program.hpp"

namespace tilelab::cli {

/// One line on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::int64_t done, std::int64_t total);

 private:
  bool on_terminal_;
  internal::Stopwatch stopwatch_;
  double drawn_at_ = 0;
  std::size_t width_ = 0;
};

}  // namespace tilelab::cli
