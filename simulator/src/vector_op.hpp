#pragma once

#include <cstddef>
#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

/// An arithmetic micro-op (form cast, unary, binary, row_reduce or column_reduce), planned once and run many times.
class VectorOp {
 public:
  /// `op` has passed `validate`, and has elements.
  explicit VectorOp(const MicroOp& op);

  /// Each pointer is to index zero of its view. `b` is ignored if the micro-op has no such operand.
  void operator()(std::byte* dst, const std::byte* a, const std::byte* b) const;
};

}  // namespace tilelab::internal
