// Executes an arithmetic micro-op.
#pragma once

#include <cstddef>
#include <tilelab/micro_op.hpp>
#include <variant>

#include "execution/vector/elementwise.hpp"
#include "execution/vector/indexed.hpp"
#include "execution/vector/reduction.hpp"
#include "execution/vector/selection.hpp"

namespace tilelab::internal {

/// An arithmetic micro-op (elementwise, or a reduction), planned once and run many times.
/// Its results have the same bits on every host, and every NaN among them is the positive quiet one.
class VectorOp {
 public:
  /// `op` has passed `validate`, and has elements.
  explicit VectorOp(const MicroOp& op);

  /// Each pointer is to index zero of its view. The pointer of an absent operand is ignored.
  void operator()(std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c = nullptr) const;
  std::optional<FlatMap> flat() const;

 private:
  using Plan = std::variant<ElementwisePlan, IndexedPlan, ReductionPlan, SelectionPlan>;
  static Plan plan(const MicroOp& op);

  Plan plan_;
};

}  // namespace tilelab::internal
