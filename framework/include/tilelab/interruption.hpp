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

/// While it lives, this thread's calls into tilelab throw `Interrupted` soon after `*flag` becomes true.
class Interruption {
 public:
  /// With null, nothing interrupts them.
  explicit Interruption(const std::atomic<bool>* flag);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// This thread's, to hand on to threads that work for it.
  static const std::atomic<bool>* flag();
  /// Throws `Interrupted` if that flag is set.
  static void check();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace tilelab
