// The counters of a trace: UB use and bandwidth.
#include "report/trace_counters.hpp"

#include "isa/operands.hpp"

namespace tilelab::internal {

void Counter::add(int64_t from, int64_t to, int64_t amount) {
  constexpr std::size_t window = 512;
  from = std::max(from, reported_until_);
  if (from >= to) return;
  changes_[from] += amount;
  changes_[to] -= amount;
  flush_down_to(window);
}

void Counter::flush_down_to(std::size_t pending) {
  while (changes_.size() > pending) {
    const auto [cycle, change] = *changes_.begin();
    changes_.erase(changes_.begin());
    reported_until_ = cycle + 1;
    if (change != 0) report_(cycle, sum_ += change);
  }
}

void UbUse::add(const Event& event) {
  const MicroOp& op = event.instruction.op;
  const int64_t end = event.start_cycle + event.cycles;
  for_each_view(op, [&](const View& view) {
    if (!kernel_->ub[view.buffer].memory.empty()) return;
    // A read shows that the data was needed ever since the buffer's last use; a write starts afresh.
    int64_t& until = live_until_[view.buffer];
    counter_.add(&view == &op.dst || until == 0 ? std::max(until, event.start_cycle) : until, end,
                 kernel_->ub[view.buffer].bytes);
    until = std::max(until, end);
  });
}

}  // namespace tilelab::internal
