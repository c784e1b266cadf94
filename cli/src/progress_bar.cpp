// Progress on a terminal.
#include "progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace tilelab::cli {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (width_ == 0) return;
  std::fputc('\r', stderr);
  for (std::size_t column = 0; column < width_; ++column) std::fputc(' ', stderr);
  std::fputc('\r', stderr);
}

void ProgressBar::show(double done, const std::string& caption) {
  constexpr double seconds_between_draws = 0.1;
  constexpr std::size_t cells = 30;
  if (!on_terminal_ || stopwatch_.seconds() < drawn_at_ + seconds_between_draws) return;
  drawn_at_ = stopwatch_.seconds();
  const std::string line = fmt::format("\r[{:<{}}] {:<{}}", std::string(static_cast<std::size_t>(cells * done), '#'),
                                       cells, caption, std::max<std::size_t>(width_, cells + 4) - cells - 4);
  width_ = line.size();
  std::fputs(line.c_str(), stderr);
}

}  // namespace tilelab::cli
