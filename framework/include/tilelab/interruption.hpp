// Stops a long call from another thread, or from a signal handler.
#pragma once

#include <atomic>
#include <stdexcept>

namespace tilelab {

/// Ends a call whose `Interruption` was asked for. No file is left half written.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// While an `Interruption` lives, this thread's calls into tilelab throw `Interrupted` soon after `*flag` becomes true.
class Interruption {
 public:
  /// With a null `flag`, the calls are never interrupted.
  explicit Interruption(const std::atomic<bool>* flag);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// This thread's flag, to pass on to its worker threads.
  static const std::atomic<bool>* flag();
  /// Throws `Interrupted` if this thread's flag is set.
  static void check();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace tilelab
