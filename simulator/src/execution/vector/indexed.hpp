// Executes the micro-ops that make indices, and those that follow them.
#pragma once

#include <tilelab/micro_op.hpp>

#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

class IndexedPlan {
 public:
  explicit IndexedPlan(const MicroOp& op);

  /// Throws `Fault` for an index outside `a`.
  void operator()(std::byte* dst, const std::byte* a, const std::byte* b) const;

 private:
  /// Over `dst` and the indices, in elements.
  LoopNest<2> nest_;
  int size_;
  int64_t length_;
  std::optional<Bits> first_;
};

}  // namespace tilelab::internal
