// Executes an arithmetic micro-op.
#pragma once

#include <cstddef>
#include <tilelab/micro_op.hpp>
#include <variant>

#include "execution/vector/elementwise.hpp"
#include "execution/vector/reduction.hpp"

namespace tilelab::internal {

/// An arithmetic micro-op (form cast, unary, binary, row_reduce or column_reduce), planned once and run many times.
/// Its results have the same bits on every host, and every NaN among them is the positive quiet one.
class VectorOp {
 public:
  /// `op` has passed `validate`, and has elements.
  explicit VectorOp(const MicroOp& op);

  /// Each pointer is to index zero of its view. `b` is ignored if the micro-op has no such operand.
  void operator()(std::byte* dst, const std::byte* a, const std::byte* b) const;

 private:
  using Plan = std::variant<ElementwisePlan, ReductionPlan>;
  static Plan plan(const MicroOp& op);

  Plan plan_;
};

}  // namespace tilelab::internal
