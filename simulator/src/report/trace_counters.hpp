// The counters of a trace: UB use and bandwidth.
#pragma once

#include <functional>
#include <map>
#include <tilelab/trace.hpp>
#include <vector>

namespace tilelab::internal {

/// A sum of amounts that each last for a while. Spans come in program order, which is nearly that of time, so a short
/// window is enough to report the sum's changes in order.
class Counter {
 public:
  using Report = std::function<void(int64_t cycle, int64_t sum)>;

  explicit Counter(Report report) : report_(std::move(report)) {}

  void add(int64_t from, int64_t to, int64_t amount);
  void flush() { flush_down_to(0); }

 private:
  void flush_down_to(std::size_t pending);

  Report report_;
  std::map<int64_t, int64_t> changes_;
  int64_t reported_until_ = 0;
  int64_t sum_ = 0;
};

/// The bytes of one core's UB that hold data which is being written, or is still to be read.
class UbUse {
 public:
  UbUse(const Kernel& kernel, Counter::Report report)
      : kernel_(&kernel), live_until_(kernel.ub.size()), counter_(std::move(report)) {}

  void add(const Event& event);
  void flush() { counter_.flush(); }

 private:
  const Kernel* kernel_;
  std::vector<int64_t> live_until_;
  Counter counter_;
};

}  // namespace tilelab::internal
