// What the L2 holds while a program's kernels run, one after another.
#pragma once

#include <unordered_map>

#include "program/traffic.hpp"

namespace tilelab::internal {

class L2 {
 public:
  /// An empty L2. `program` tells the machine, and which tensors share their storage.
  explicit L2(const Program& program) : program_(&program) {}
  /// A copy of the state, in which to try kernels out. The copy must not outlive this `L2`.
  L2 branch() const;

  /// The share of each tensor that a kernel with this traffic would find here, or leave here without a write to memory.
  L2Hits residency(std::span<const TensorTraffic> traffic) const;
  void run(std::span<const TensorTraffic> traffic);
  /// Between two runs the L2 writes its dirty bytes back, and keeps them cached.
  void end_run();

 private:
  struct Touch {
    /// How many bytes had passed when the last kernel that used the tensor began.
    double passed = 0;
    double footprint = 0;
  };

  const Touch* find(int tensor) const;
  double hit_on(int tensor) const;
  double missing_stores(std::span<const TensorTraffic> traffic) const;

  const Program* program_;
  const L2* trunk_ = nullptr;
  /// By the tensor that owns the storage.
  std::unordered_map<int, Touch> touches_;
  double passed_ = 0;
  /// The bytes of all tensors together. However long ago a tensor was touched, no more bytes can have pushed it out.
  double working_set_ = 0;
  /// The stored bytes that have missed the L2.
  double stored_ = 0;
  double run_start_ = 0;
};

}  // namespace tilelab::internal
