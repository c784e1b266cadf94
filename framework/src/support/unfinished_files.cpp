// Keeps the list of temporary files under a lock that a signal handler can take.
#include "support/unfinished_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>

namespace tilelab::internal {
namespace {

std::list<std::string> unfinished_paths;
std::atomic_flag unfinished_paths_busy;

/// A handler can wait for this lock, because the holder takes no signal and calls no allocator.
sigset_t lock_unfinished_paths() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  while (unfinished_paths_busy.test_and_set()) sched_yield();
  return before;
}

void unlock_unfinished_paths(const sigset_t& signals) {
  unfinished_paths_busy.clear();
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace

int create_unfinished_file(const std::string& path) {
  std::list<std::string> entry = {path};
  const sigset_t signals = lock_unfinished_paths();
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor >= 0) unfinished_paths.splice(unfinished_paths.end(), entry);
  unlock_unfinished_paths(signals);
  return descriptor;
}

void forget_unfinished_file(const std::string& path) {
  std::list<std::string> entry;
  const sigset_t signals = lock_unfinished_paths();
  if (const auto found = std::ranges::find(unfinished_paths, path); found != unfinished_paths.end())
    entry.splice(entry.end(), unfinished_paths, found);
  unlock_unfinished_paths(signals);
}

void remove_unfinished_files() {
  lock_unfinished_paths();
  for (const std::string& path : unfinished_paths) unlink(path.c_str());
}

}  // namespace tilelab::internal
