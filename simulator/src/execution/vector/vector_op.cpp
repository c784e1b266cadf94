// Executes an arithmetic micro-op.
#include "execution/vector/vector_op.hpp"

#include "isa/opcodes.hpp"

namespace tilelab::internal {

VectorOp::VectorOp(const MicroOp& op) : plan_(plan(op)) {}

VectorOp::Plan VectorOp::plan(const MicroOp& op) {
  const Form form = info(op.opcode).form;
  if (is_reduction(form)) return Plan(std::in_place_type<ReductionPlan>, op);
  if (form == Form::compare || form == Form::select) return Plan(std::in_place_type<SelectionPlan>, op);
  if (form == Form::iota || form == Form::gather) return Plan(std::in_place_type<IndexedPlan>, op);
  return Plan(std::in_place_type<ElementwisePlan>, op);
}

void VectorOp::operator()(std::byte* dst, const std::byte* a, const std::byte* b, const std::byte* c) const {
  if (const auto* elementwise = std::get_if<ElementwisePlan>(&plan_)) {
    (*elementwise)(dst, a, b);
  } else if (const auto* selection = std::get_if<SelectionPlan>(&plan_)) {
    (*selection)(dst, a, b, c);
  } else if (const auto* indexed = std::get_if<IndexedPlan>(&plan_)) {
    (*indexed)(dst, a, b);
  } else {
    std::get<ReductionPlan>(plan_)(dst, a);
  }
}

std::optional<FlatMap> VectorOp::flat() const {
  const auto* elementwise = std::get_if<ElementwisePlan>(&plan_);
  return elementwise != nullptr ? elementwise->flat() : std::nullopt;
}

}  // namespace tilelab::internal
