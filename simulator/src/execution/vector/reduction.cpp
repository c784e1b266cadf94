// Plans the loops of a row or column reduction.
#include "execution/vector/reduction.hpp"

#include "isa/opcodes.hpp"

namespace tilelab::internal {
namespace {

/// The shape of the terms of one result.
Shape reduced_extents(const MicroOp& op) {
  Shape extents = op.a.shape;
  for (int axis = 0; axis < extents.rank(); ++axis) {
    if (op.dst.shape[axis] != 1) extents[axis] = 1;
  }
  return extents;
}

FoldRoutine fold_routine(const MicroOp& op, const FoldPlane& plane) {
  const Opcode fold = opcode_row(op.opcode).fold;
  return is_float(op.a.dtype) ? float_fold(fold, op.a.dtype, plane) : integer_fold(fold, op.a.dtype);
}

}  // namespace

ReductionPlan::ReductionPlan(const MicroOp& op)
    : results_(op.dst.shape, {op.dst.strides, op.a.strides}),
      terms_(reduced_extents(op), {op.a.strides}),
      dst_size_(size_of(op.dst.dtype)),
      a_size_(size_of(op.a.dtype)),
      plane_{.results = results_.loops[0].count,
             .dst_step = results_.loops[0].strides[0] * dst_size_,
             .a_step = results_.loops[0].strides[1] * a_size_,
             .terms = terms_.loops[0].count,
             .term_step = terms_.loops[0].strides[0] * a_size_},
      routine_(fold_routine(op, plane_)) {}

void ReductionPlan::operator()(std::byte* dst, const std::byte* a) const {
  results_.for_each_outer(1, [&](const LoopNest<2>::Offsets& result) {
    bool resume = false;
    terms_.for_each_outer(1, [&](const LoopNest<1>::Offsets& term) {
      routine_(plane_, dst + result[0] * dst_size_, a + (result[1] + term[0]) * a_size_, resume);
      resume = true;
    });
  });
}

}  // namespace tilelab::internal
