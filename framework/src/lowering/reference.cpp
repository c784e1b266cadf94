// Chains the references of a kernel's ops.
#include "lowering/reference.hpp"

#include "support/locate.hpp"

namespace tilelab::internal {
namespace {

TensorType plain_type(const TensorType& type) { return {type.shape(), type.dtype()}; }

Expected evaluate(const Group& group, std::span<const Tensor> globals, int64_t depth) {
  Expected expected;
  std::vector<Tensor> results;
  auto next_global = globals.begin();
  for (const Stage& stage : group.stages) {
    std::vector<Tensor> inputs;
    for (const Operand& operand : stage.operands) {
      inputs.push_back(operand.stage >= 0 ? results[operand.stage] : (next_global++)->logical());
    }
    // A fused result has one consumer, so it can go now.
    for (const Operand& operand : stage.operands) {
      if (operand.stage >= 0) results[operand.stage] = Tensor();
    }
    const Operation& operation = *stage.operation;
    Tensor& result = results.emplace_back(plain_type(operation.result));
    if (volume(result.shape()) == 0) continue;
    under_key(stage.where, [&] {
      in_operator([&] {
        operation.reference(inputs, result);
        if (operation.error_bound) expected.error_bound = operation.error_bound(inputs, depth);
      });
    });
    if (result.type() != plain_type(operation.result) ||
        (operation.error_bound && std::ssize(expected.error_bound) != volume(result.shape()))) {
      throw Error(stage.where, "the operator's reference or error bound doesn't have the type of its result.");
    }
    expected.computed = expected.computed || operation.computes;
  }
  expected.logical = results.back();
  expected.slack_value = group.root().operation->slack_value;
  return expected;
}

}  // namespace

Reference reference_of(const std::shared_ptr<const Group>& group, int after_kernels, int64_t depth) {
  Reference reference{after_kernels, {}, group->result, 0, [group, depth](std::span<const Tensor> inputs) {
                        return evaluate(*group, inputs, depth);
                      }};
  for (const Stage& stage : group->stages) {
    const Operation& operation = *stage.operation;
    int64_t bytes = plain_type(operation.result).bytes();
    if (operation.error_bound)
      bytes = checked_add(bytes, checked_multiply(volume(operation.result.shape()), 2 * sizeof(double)));
    for (const Operand& operand : stage.operands) {
      if (operand.stage < 0) reference.inputs.push_back(operand.tensor);
      const TensorType plain = plain_type(operand.type);
      if (operand.stage >= 0 || plain != operand.type) bytes = checked_add(bytes, plain.bytes());
    }
    reference.working_bytes = std::max(reference.working_bytes, bytes);
  }
  return reference;
}

}  // namespace tilelab::internal
