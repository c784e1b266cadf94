// What the recipes for kernel types build with.
#pragma once

#include <fmt/core.h>

#include <tilelab/elementwise.hpp>
#include <tilelab/operators.hpp>

#include "profile/profile.hpp"
#include "support/text.hpp"

namespace tilelab::internal::recipes {

using Lengths = std::vector<int64_t>;
using Op = std::string_view;
using Operands = std::vector<ValueOrNumber>;

inline const ProfileTensor& usable_tensor(const std::vector<ProfileTensor>& tensors, std::size_t index) {
  constexpr double most_elements = 1e10;
  if (index >= tensors.size()) throw Error("", "the shape of an input or of the result isn't recorded");
  const ProfileTensor& tensor = tensors[index];
  if (std::ssize(tensor.shape) > max_rank) throw Error("", fmt::format("a tensor has more than {} axes", max_rank));
  if (tensor.elements() == 0) throw Error("", "a tensor is empty");
  if (tensor.elements() > most_elements) throw Error("", "a tensor has more than 10 billion elements");
  return tensor;
}

inline DType profile_dtype(const ProfileTensor& tensor) {
  try {
    return parse_dtype(tensor.dtype);
  } catch (const Error&) {
    throw Error("", fmt::format("the dtype {} isn't supported", shortened(tensor.dtype)));
  }
}

/// What a recipe builds with. Every failure is an `Error` whose message is the reason to leave the kernel out.
class KernelGraph : public KernelWork {
 public:
  KernelGraph(const KernelSignature& signature, bool is_hf32)
      : KernelWork{Function(signature.type)}, kernel(signature), hf32(is_hf32) {}

  std::size_t input_count() const { return kernel.inputs.size(); }
  std::size_t output_count() const { return kernel.outputs.size(); }
  const Lengths& shape(std::size_t input) const { return usable_tensor(kernel.inputs, input).shape; }
  DType dtype(std::size_t input) const { return profile_dtype(usable_tensor(kernel.inputs, input)); }
  const Lengths& result_shape() const { return usable_tensor(kernel.outputs, 0).shape; }
  DType result_dtype() const { return profile_dtype(usable_tensor(kernel.outputs, 0)); }

  /// One of the kernel's inputs, cast to `as` if it has another dtype. An input that is never asked for isn't loaded.
  Value input(std::size_t index, DType as) {
    const Value value = add_input(shape(index), dtype(index));
    return dtype(index) == as ? value : cast(value, as);
  }
  Value input(std::size_t index) { return input(index, result_dtype()); }
  /// An input that the profile doesn't list as such.
  Value add_input(const Lengths& shape, DType dtype) {
    return function.input(fmt::format("x{}", inputs_++), shape, dtype);
  }
  void store(const Value& value) { function.output(value.name(), value); }

  static Value add(Op op, const Operands& in, Attributes attributes = {}) {
    return call_with(builtin_operators().find(op), in, std::move(attributes));
  }
  /// Like `add`, for attributes that the profile doesn't record.
  Value guess(Op op, const Operands& in, const std::vector<Attributes::value_type>& attributes) {
    for (const auto& [name, value] : attributes)
      guessed.push_back(name + "=" +
                        (std::holds_alternative<std::string>(value) ? quote(to_string(value)) : to_string(value)));
    return add(op, in, {attributes.begin(), attributes.end()});
  }

  const KernelSignature& kernel;
  bool hf32;
  /// Set if the graph does the kernel's work, but the graph's result is not the kernel's first output.
  bool stands_in = false;

 private:
  int inputs_ = 0;
};

inline void require(bool holds) {
  if (!holds) throw Error("", "its shapes don't suit its type");
}

/// Stands in for a number that the profile lacks. Its value doesn't change the time, and 2 fits every dtype.
inline constexpr int any_number = 2;

// In product_recipes.cpp.
Value multiplied(KernelGraph& graph, Op op);
/// `op` is "forward" for the convolution itself, or "input" or "weights" for the gradient with respect to either.
Value convolved(KernelGraph& graph, Op op);
Value attended(KernelGraph& graph, Op op);
Value reformatted(KernelGraph& graph, Op op);
Value pooled(KernelGraph& graph, Op op);

// In streamed_recipes.cpp.
/// One pass over all of the kernel's tensors. `steps` are ops, with "rows" for a sum of each row that scales it.
Value streamed(KernelGraph& graph, Op steps);
/// Moves as many elements as the kernel's result has, or as its updates have. `which` is "result" or "updates".
Value moved(KernelGraph& graph, Op which);
Value gathered(KernelGraph& graph, Op op);

}  // namespace tilelab::internal::recipes
