// What Ctrl-C and the other signals that end a process do.
#include "interrupts.hpp"

#include <unistd.h>

#include <csignal>

#include "support/unfinished_files.hpp"

namespace tilelab::cli {
namespace {

std::atomic<bool> is_searching = false;
std::atomic<bool> stops_search = false;
std::atomic<bool> stops_command = false;

[[noreturn]] void end_by(int signal) {
  internal::remove_unfinished_files();
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

/// A signal that the parent process has set to be ignored, as nohup does, stays ignored.
void catch_signal(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
}

void on_interrupt(int /*signal*/) {
  if (is_searching && !stops_search.exchange(true)) return;
  if (stops_command.exchange(true)) end_by_interrupt();
  // Some steps, such as waiting for a pipe, never look at the flag, so an alarm ends the process after a second.
  std::signal(SIGALRM, [](int /*signal*/) { end_by_interrupt(); });
  alarm(1);
}

}  // namespace

const std::atomic<bool>* catch_interrupts() {
  catch_signal(SIGINT, on_interrupt);
  for (const int signal : {SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2}) catch_signal(signal, end_by);
  return &stops_command;
}

void end_by_interrupt() { end_by(SIGINT); }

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
