// Keeps each thread's flag for interruptions.
#include <tilelab/interruption.hpp>
#include <utility>

namespace tilelab {
namespace {

thread_local const std::atomic<bool>* watched_flag = nullptr;

}  // namespace

Interruption::Interruption(const std::atomic<bool>* flag) : outer_(std::exchange(watched_flag, flag)) {}
Interruption::~Interruption() { watched_flag = outer_; }

const std::atomic<bool>* Interruption::flag() { return watched_flag; }

void Interruption::check() {
  if (watched_flag != nullptr && watched_flag->load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace tilelab
