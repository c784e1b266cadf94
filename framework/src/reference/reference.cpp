// Computes what a kernel must store. After an inexact op, the chain goes on from what the simulator really made there,
// so that each op is held to its own bound and all the others to their bits.
#include "reference/reference.hpp"

#include <algorithm>
#include <utility>

#include "reference/exact_pass.hpp"
#include "support/arithmetic.hpp"
#include "support/locate.hpp"
#include "tensor/boxes.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

TensorType plain_type(const TensorType& type) { return {type.shape(), type.dtype()}; }

/// The most additions that a term of a sum passes through: within its tile, across tiles, and across cores.
int64_t combining_depth(const Node& node, const Choice& choice) {
  const Tiling& tiling = *choice.tiling;
  if (node.operation->product) {
    // Attention's last product sums over n, the keys.
    const auto [m, n, k, depth] = tiling.options().steps;
    return (tiling.unit() == Unit::mixed ? n * depth : k) + tiling.grid().tiles_per_result() * depth +
           (tiling.partials() ? 2 * choice.cores : 1);
  }
  const bool walks = &node == &tiling.group().root();
  const Shape terms = walks ? tiling.lanes().value_or(tiling.grid().tile()) : node.space();
  int64_t within_tile = volume(kept_shape(terms, ~node.reduced()));
  // The chip's pass adds halves until a few repeats are left of each row.
  constexpr int64_t folded_depth = 48;
  const bool is_folded = node.operation->reduction->adds && tiling.layout() != RowLayout::as_written;
  if (is_folded) within_tile = std::min(within_tile, folded_depth);
  if (!walks) return within_tile + 1;
  const int64_t across_tiles = tiling.compensates() ? 2 : tiling.accumulating_steps();
  return within_tile + across_tiles + (tiling.partials() ? 2 * choice.cores : 0);
}

/// A second run of a kernel, with taps on some of its members.
class TappedRun {
 public:
  TappedRun(const std::optional<Choice>& choice, std::span<const Tensor> inputs, const Tapping& tapping) {
    if (!choice) return;
    const Tiling& tiling = *choice->tiling;
    Tiling::Options options = tiling.options();
    for (const Member& member : tiling.group().members) {
      const bool is_tapped =
          &member != &tiling.group().members.back() && (tapping.every_op || member.node->operation->error_bound);
      options.taps.push_back(is_tapped ? add_output(plain_type(member.node->type)) : -1);
    }
    taps_ = options.taps;
    if (program_.outputs.empty()) return;

    // The copy has only this kernel's tensors, so that a run's checks don't grow with the square of its kernels.
    const auto group = std::make_shared<Group>(tiling.group());
    const std::vector<GlobalTensor>& tensors = tapping.program.tensors;
    std::map<std::string, Tensor> given;
    for (Group::Input& input : group->inputs) {
      input.tensor = add_tensor(tensors[input.tensor].type);
      program_.tensors.back().is_input = true;
      given.emplace(program_.tensors.back().name, inputs[given.size()]);
    }
    for (Member& member : group->members) member.tensor = member.store ? add_tensor(tensors[member.tensor].type) : -1;
    if (options.partials) {
      options.partials = static_cast<int>(program_.tensors.size());
      for (const GlobalTensor& partials : partials_of(*choice)) add_tensor(partials.type);
    }
    // A tap can separate loads that would share a buffer, so the copy gets room to spare.
    program_.machine = group->machine.with("ub_bytes", 0x1p26);
    const auto tapped = std::make_shared<const Tiling>(group, tiling.grid().tile(), options);
    program_.kernels = {place_kernel({tapped, choice->cores, choice->buffers})};
    outputs_ = tapping.run(program_, given);
  }

  bool taps(std::size_t member) const { return !taps_.empty() && taps_[member] >= 0; }

  /// `expected`, overwritten with the elements that the kernel made. The member's readers may not need every element.
  Tensor made(std::size_t member, Tensor expected) const {
    const Tensor& shadow = outputs_.at(program_.tensors[taps_[member]].name);
    const Storage storage(expected.type());
    std::byte* const bytes = expected.mutable_bytes().data();
    program_.kernels[0].for_each_instruction([&](const Instruction& instruction) {
      const Box& box = instruction.op.box;
      if (instruction.op.tensor == taps_[member])
        storage.write(bytes, box, shadow.bytes().data() + storage.address(box.origin), storage.strides());
      return true;
    });
    return expected;
  }

 private:
  int add_tensor(const TensorType& type) {
    const auto tensor = static_cast<int>(program_.tensors.size());
    program_.tensors.push_back({std::to_string(tensor), type});
    return tensor;
  }

  int add_output(const TensorType& type) {
    const int tensor = add_tensor(type);
    program_.outputs.push_back({std::to_string(tensor), tensor});
    return tensor;
  }

  Program program_;
  std::vector<int> taps_;
  std::map<std::string, Tensor> outputs_;
};

Expected expected_of(const Node& node, int tensor, std::span<const Tensor> inputs, int64_t depth) {
  const Operation& operation = *node.operation;
  Expected expected{.op = node.name, .tensor = tensor, .logical = Tensor(plain_type(operation.result))};
  expected.slack_value = operation.slack_value;
  const int64_t elements = volume(operation.result.shape());
  if (elements == 0) return expected;
  under_key(node.where, [&] {
    in_operator([&] {
      operation.reference(inputs, expected.logical);
      if (operation.error_bound) expected.error_bound = operation.error_bound(inputs, depth);
    });
  });
  if (expected.logical.type() != plain_type(operation.result) ||
      (operation.error_bound && std::ssize(expected.error_bound) != elements))
    throw Error(node.where, "the operator's reference or error bound doesn't have the type of its result.");
  return expected;
}

/// Keeps what a part reads of its op's inputs. After the last part, gives what the op's own reference expects.
std::optional<Expected> expected_of_whole(const Member& member, std::span<const Tensor> inputs, KeptInputs& all_kept) {
  const Node& part = *member.node;
  if (!part.part_of) return std::nullopt;
  const Node& op = *part.part_of;
  std::map<int, Tensor>& kept = all_kept[op.id];
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (std::ranges::count(op.inputs, part.inputs[input]) > 0) kept[part.inputs[input]] = inputs[input];
  }
  if (part.id != op.id) return std::nullopt;
  std::vector<Tensor> own;
  for (const int node : op.inputs) {
    if (kept.contains(node)) own.push_back(kept[node]);
  }
  all_kept.erase(op.id);
  // A last part that runs in several kernels is checked in the first.
  if (own.size() < op.inputs.size()) return std::nullopt;
  Expected expected = expected_of(op, member.tensor, own, 1);
  expected.computed = true;
  return expected;
}

void evaluate(const Group& group, const std::optional<Choice>& choice, std::span<const Tensor> globals,
              const Tapping& tapping, const std::function<void(const Expected&)>& check) {
  const TappedRun run(choice, globals, tapping);
  std::map<int, int> readers_left;
  for (const Member& member : group.members) {
    for (const int input : member.node->inputs) ++readers_left[input];
  }
  std::map<int, Expected> results;
  for (const Member& member : group.members) {
    const Node& node = *member.node;
    std::vector<Tensor> inputs;
    bool computed = node.operation->computes;
    for (const int input : node.inputs) {
      if (!results.contains(input)) {
        inputs.push_back(
            globals[std::ranges::find(group.inputs, input, &Group::Input::node) - group.inputs.begin()].logical());
        continue;
      }
      inputs.push_back(results[input].logical);
      computed = computed || results[input].computed;
      if (--readers_left[input] == 0) results[input].logical = Tensor();
    }
    const int64_t depth = choice && node.operation->reduction ? combining_depth(node, *choice) : 1;
    Expected& expected = results[node.id] = expected_of(node, member.tensor, inputs, depth);
    expected.computed = computed;
    const bool is_tapped = run.taps(results.size() - 1) && volume(expected.logical.shape()) > 0;
    if (is_tapped) expected.tapped = run.made(results.size() - 1, expected.logical);
    if (is_tapped || expected.tensor >= 0) check(expected);
    if (is_tapped) expected.logical = std::exchange(expected.tapped, Tensor());
    expected.error_bound = std::vector<double>();
    if (std::optional<Expected> whole = expected_of_whole(member, inputs, tapping.kept)) {
      whole->tapped = expected.logical;
      check(*whole);
    }
  }
}

}  // namespace

Reference reference_of(const std::shared_ptr<const Group>& group, const std::optional<Choice>& choice,
                       int after_kernels) {
  Reference reference{after_kernels, group->reads(), group->writes(), 0,
                      [group, choice](auto inputs, const auto& tapping, const auto& check) {
                        evaluate(*group, choice, inputs, tapping, check);
                      }};
  int64_t shadow_bytes = 0;
  for (const Member& member : group->members) {
    const Node& node = *member.node;
    const Operation& operation = *node.operation;
    int64_t bytes = plain_type(operation.result).bytes();
    if (operation.error_bound) {
      if (&node != &group->root()) shadow_bytes = checked_add(shadow_bytes, checked_multiply(bytes, 2));
      bytes = checked_add(bytes, checked_multiply(volume(operation.result.shape()), 2 * sizeof(double)));
    }
    // A product's reference works on its operands in doubles.
    for (const TensorType& input : operation.product ? node.input_types : std::vector<TensorType>())
      bytes = checked_add(bytes, checked_multiply(volume(input.shape()), 2 * sizeof(double)));
    // The whole op's inputs, reference and bounds.
    if (node.part_of && node.part_of->id == node.id)
      bytes = checked_add(bytes, checked_multiply(volume(operation.result.shape()), 3 * sizeof(double)));
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      const TensorType plain = plain_type(node.input_types[input]);
      if (group->place_of(node.inputs[input]) >= 0 || plain != node.input_types[input])
        bytes = checked_add(bytes, plain.bytes());
    }
    reference.working_bytes = std::max(reference.working_bytes, bytes);
  }
  if (choice) reference.exact_pass = exact_pass_of(*choice, group->machine);
  if (reference.exact_pass) shadow_bytes = checked_add(shadow_bytes, group->root().input_types[0].bytes());
  reference.working_bytes = checked_add(reference.working_bytes, shadow_bytes);
  return reference;
}

}  // namespace tilelab::internal
