// Computes what a kernel must store. After an inexact op, the chain goes on from what the simulator really made there,
// so that each op is held to its own bound and all the others to their bits.
#include "lowering/reference.hpp"

#include <algorithm>
#include <utility>

#include "lowering/exact_pass.hpp"
#include "support/arithmetic.hpp"
#include "support/locate.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

TensorType plain_type(const TensorType& type) { return {type.shape(), type.dtype()}; }

/// A term is combined within its tile, then across tiles, then across cores.
int64_t combining_depth(const Choice& choice) {
  const TileGrid& grid = choice.tiling->grid();
  const Shape lanes = choice.tiling->lanes().value_or(grid.tile());
  int64_t within_tile = 1;
  int64_t steps_a_tile = 1;
  for (int axis = 0; axis < lanes.rank(); ++axis) {
    if (!grid.reduced()[axis]) continue;
    within_tile *= lanes[axis];
    steps_a_tile *= ceil_div(grid.tile()[axis], lanes[axis]);
  }
  return within_tile + grid.tiles_per_result() * steps_a_tile + 2 * choice.cores;
}

/// The tensors that a group reads from global memory, each once.
std::vector<int> inputs_of(const Group& group) {
  std::vector<int> inputs;
  for (const Stage& stage : group.stages) {
    for (const Operand& operand : stage.operands) {
      if (operand.stage < 0 && std::ranges::count(inputs, operand.tensor) == 0) inputs.push_back(operand.tensor);
    }
  }
  return inputs;
}

/// A second run of a kernel, with taps on some of its stages.
class TappedRun {
 public:
  TappedRun(const std::optional<Choice>& choice, std::span<const Tensor> inputs, const Tapping& tapping) {
    if (!choice) return;
    const Tiling& tiling = *choice->tiling;
    const Group& group = tiling.group();
    program_.tensors = tapping.program.tensors;
    for (std::size_t tensor = 0; tensor < program_.tensors.size(); ++tensor)
      program_.tensors[tensor] = {std::to_string(tensor), program_.tensors[tensor].type};
    Tiling::Options options = tiling.options();
    for (const Stage& stage : group.stages) {
      const bool is_tapped = &stage != &group.root() && (tapping.every_op || stage.operation->error_bound);
      options.taps.push_back(is_tapped ? add_output(plain_type(stage.operation->result)) : -1);
    }
    taps_ = options.taps;
    if (program_.outputs.empty()) return;

    std::map<std::string, Tensor> given;
    for (const int input : inputs_of(group)) {
      program_.tensors[input].is_input = true;
      given.emplace(program_.tensors[input].name, inputs[given.size()]);
    }
    // A tap can part loads that would share a buffer, so the copy gets room to spare.
    program_.machine = group.machine.with("ub_bytes", 0x1p26);
    const auto tapped = std::make_shared<const Tiling>(tiling.shared_group(), tiling.grid().tile(), options);
    program_.kernels = {place_kernel({tapped, choice->cores, choice->buffers})};
    outputs_ = tapping.run(program_, given);
  }

  bool taps(std::size_t stage) const { return !taps_.empty() && taps_[stage] >= 0; }

  /// `expected`, with what the kernel made wherever it made something: its readers may not need all of it.
  Tensor made(std::size_t stage, Tensor expected) const {
    const Tensor& shadow = outputs_.at(program_.tensors[taps_[stage]].name);
    const Storage storage(expected.type());
    std::byte* const bytes = expected.mutable_bytes().data();
    program_.kernels[0].for_each_instruction([&](const Instruction& instruction) {
      const Box& box = instruction.op.box;
      if (instruction.op.tensor == taps_[stage])
        storage.write(bytes, box, shadow.bytes().data() + storage.address(box.origin), storage.strides());
      return true;
    });
    return expected;
  }

 private:
  int add_output(const TensorType& type) {
    const auto tensor = static_cast<int>(program_.tensors.size());
    program_.tensors.push_back({std::to_string(tensor), type});
    program_.outputs.push_back({std::to_string(tensor), tensor});
    return tensor;
  }

  Program program_;
  std::vector<int> taps_;
  std::map<std::string, Tensor> outputs_;
};

/// Of a reduction inside a kernel, which adds up a whole row in one tile.
int64_t row_depth(const Stage& stage) {
  return volume(stage.space()) / std::max<int64_t>(1, volume(stage.operation->result.shape())) + 1;
}

Expected expected_of(const Stage& stage, std::span<const Tensor> inputs, std::optional<int64_t> depth) {
  const Operation& operation = *stage.operation;
  Expected expected{.op = stage.name, .tensor = stage.result, .logical = Tensor(plain_type(operation.result))};
  if (operation.slack_value) expected.slack_value = joined_bits(*operation.slack_value, operation.slack_high);
  const int64_t elements = volume(operation.result.shape());
  if (elements == 0) return expected;
  under_key(stage.where, [&] {
    in_operator([&] {
      operation.reference(inputs, expected.logical);
      if (operation.error_bound) expected.error_bound = operation.error_bound(inputs, depth.value_or(row_depth(stage)));
    });
  });
  if (expected.logical.type() != plain_type(operation.result) ||
      (operation.error_bound && std::ssize(expected.error_bound) != elements))
    throw Error(stage.where, "the operator's reference or error bound doesn't have the type of its result.");
  return expected;
}

void evaluate(const Group& group, const std::optional<Choice>& choice, std::span<const Tensor> globals,
              const Tapping& tapping, const std::function<void(const Expected&)>& check) {
  const std::vector<int> tensors = inputs_of(group);
  const TappedRun run(choice, globals, tapping);
  std::vector<int> readers_left(group.stages.size());
  for (const Stage& stage : group.stages) {
    for (const Operand& operand : stage.operands) {
      if (operand.stage >= 0) ++readers_left[operand.stage];
    }
  }
  std::vector<Expected> results;
  for (const Stage& stage : group.stages) {
    std::vector<Tensor> inputs;
    bool computed = stage.operation->computes;
    for (const Operand& operand : stage.operands) {
      inputs.push_back(operand.stage >= 0
                           ? results[operand.stage].logical
                           : globals[std::ranges::find(tensors, operand.tensor) - tensors.begin()].logical());
      if (operand.stage < 0) continue;
      computed = computed || results[operand.stage].computed;
      if (--readers_left[operand.stage] == 0) results[operand.stage].logical = Tensor();
    }
    const bool walks = choice && &stage == &group.root();
    Expected& expected = results.emplace_back(
        expected_of(stage, inputs, walks ? std::optional(combining_depth(*choice)) : std::nullopt));
    expected.computed = computed;
    const bool is_tapped = run.taps(results.size() - 1) && volume(expected.logical.shape()) > 0;
    if (is_tapped) expected.tapped = run.made(results.size() - 1, expected.logical);
    if (is_tapped || expected.tensor >= 0) check(expected);
    if (is_tapped) expected.logical = std::exchange(expected.tapped, Tensor());
    expected.error_bound = std::vector<double>();
  }
}

}  // namespace

Reference reference_of(const std::shared_ptr<const Group>& group, const std::optional<Choice>& choice,
                       int after_kernels) {
  Reference reference{
      after_kernels, inputs_of(*group), {}, 0, [group, choice](auto inputs, const auto& tapping, const auto& check) {
        evaluate(*group, choice, inputs, tapping, check);
      }};
  int64_t shadow_bytes = 0;
  for (const Stage& stage : group->stages) {
    const Operation& operation = *stage.operation;
    if (stage.result >= 0) reference.results.push_back(stage.result);
    int64_t bytes = plain_type(operation.result).bytes();
    if (operation.error_bound) {
      if (&stage != &group->root()) shadow_bytes = checked_add(shadow_bytes, checked_multiply(bytes, 2));
      bytes = checked_add(bytes, checked_multiply(volume(operation.result.shape()), 2 * sizeof(double)));
    }
    for (const Operand& operand : stage.operands) {
      const TensorType plain = plain_type(operand.type);
      if (operand.stage >= 0 || plain != operand.type) bytes = checked_add(bytes, plain.bytes());
    }
    reference.working_bytes = std::max(reference.working_bytes, bytes);
  }
  if (choice) reference.exact_pass = exact_pass_of(*choice, group->machine);
  if (reference.exact_pass) shadow_bytes = checked_add(shadow_bytes, group->root().operands[0].type.bytes());
  reference.working_bytes = checked_add(reference.working_bytes, shadow_bytes);
  return reference;
}

}  // namespace tilelab::internal
