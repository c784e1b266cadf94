// What Ctrl-C does.
#include "interrupts.hpp"

#include <unistd.h>

#include <csignal>

namespace tilelab::cli {
namespace {

std::atomic<bool> is_searching = false;
std::atomic<bool> stops_search = false;
std::atomic<bool> stops_command = false;

void on_interrupt(int /*signal*/) {
  if (is_searching && !stops_search.exchange(true)) return;
  if (stops_command.exchange(true)) end_by_interrupt();
  // Some steps, such as waiting for a pipe, never look at the flag.
  std::signal(SIGALRM, [](int /*signal*/) { end_by_interrupt(); });
  alarm(1);
}

}  // namespace

const std::atomic<bool>* catch_interrupts() {
  // A shell has a job in the background ignore it.
  if (std::signal(SIGINT, on_interrupt) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  return &stops_command;
}

void end_by_interrupt() {
  std::signal(SIGINT, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::raise(SIGINT);
  _exit(128 + SIGINT);
}

SearchLimits watched(SearchLimits limits, bool searches, ProgressBar& bar) {
  is_searching = searches;
  limits.stop = &stops_search;
  limits.progress = [&bar](double done) {
    if (done > 1 - 1e-9) is_searching = false;
    bar.show(done, is_searching ? "searching; Ctrl-C keeps the best so far" : "timing");
  };
  return limits;
}

}  // namespace tilelab::cli
