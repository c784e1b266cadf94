// Plans the loops of a row or column reduction.
#pragma once

#include <tilelab/micro_op.hpp>

#include "execution/vector/routines.hpp"
#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

/// A row or column reduction. The order in which it folds terms follows from the views alone.
class ReductionPlan {
 public:
  explicit ReductionPlan(const MicroOp& op);

  void operator()(std::byte* dst, const std::byte* a) const;

 private:
  /// Over the results: `dst`, and the first term of each in `a`.
  LoopNest<2> results_;
  /// Over the terms of one result.
  LoopNest<1> terms_;
  int dst_size_;
  int a_size_;
  /// The innermost loop of each nest.
  FoldPlane plane_;
  FoldRoutine routine_;
};

}  // namespace tilelab::internal
