// Executes comparisons and selections, whose operands differ in size.
#pragma once

#include <tilelab/micro_op.hpp>

#include "tensor/strided_copy.hpp"

namespace tilelab::internal {

class SelectionPlan {
 public:
  explicit SelectionPlan(const MicroOp& op);

  void operator()(std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c) const;

  /// One row of each operand, with steps in bytes.
  struct Row {
    int64_t length;
    std::array<int64_t, 4> steps;
    /// A bit for each outcome that makes a comparison true: less, equal, greater, and unordered.
    unsigned outcomes;
  };

 private:
  LoopNest<4> nest_;
  Row row_;
  std::optional<Bits> number_;
  void (*routine_)(const Row&, std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c);
};

}  // namespace tilelab::internal
