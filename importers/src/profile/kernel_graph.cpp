// Builds the experiment that stands for one kernel of a profile.
#include "profile/kernel_graph.hpp"

#include <fmt/core.h>

#include <tilelab/dims.hpp>
#include <tilelab/error.hpp>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

const ProfileTensor& usable_tensor(const std::vector<ProfileTensor>& tensors, std::size_t index) {
  constexpr double most_elements = 1e10;
  if (index >= tensors.size()) throw Error("", "the shape of an input or of the result isn't recorded");
  const ProfileTensor& tensor = tensors[index];
  if (std::ssize(tensor.shape) > max_rank) throw Error("", fmt::format("a tensor has more than {} axes", max_rank));
  if (tensor.elements() == 0) throw Error("", "a tensor is empty");
  if (tensor.elements() > most_elements) throw Error("", "a tensor has more than 10 billion elements");
  return tensor;
}

DType profile_dtype(const ProfileTensor& tensor) {
  try {
    return parse_dtype(tensor.dtype);
  } catch (const Error&) {
    throw Error("", fmt::format("the dtype {} isn't supported", shortened(tensor.dtype)));
  }
}

}  // namespace

const KernelGraph::Lengths& KernelGraph::shape(std::size_t input) const {
  return usable_tensor(kernel_->inputs, input).shape;
}

DType KernelGraph::dtype(std::size_t input) const { return profile_dtype(usable_tensor(kernel_->inputs, input)); }

const KernelGraph::Lengths& KernelGraph::result_shape() const { return usable_tensor(kernel_->outputs, 0).shape; }

DType KernelGraph::result_dtype() const { return profile_dtype(usable_tensor(kernel_->outputs, 0)); }

std::string KernelGraph::input(std::size_t index, DType as) {
  std::string name = add_input(shape(index), dtype(index));
  return dtype(index) == as ? name : add("cast", {name}, {{"dtype", to_string(as)}});
}

std::string KernelGraph::add_input(const Lengths& shape, DType dtype) {
  std::string name = fmt::format("x{}", inputs_.size());
  inputs_[name] = {{"shape", shape}, {"dtype", to_string(dtype)}};
  return name;
}

std::string KernelGraph::add(std::string_view op, Json::array_t in, const Json& attributes) {
  std::string name = fmt::format("{}_{}", op, ops_.size());
  ops_.emplace_back(Json{{"op", op}, {"in", std::move(in)}, {"out", name}}).update(attributes);
  return name;
}

std::string KernelGraph::guess(std::string_view op, Json::array_t in, const Json& attributes) {
  for (const auto& item : attributes.items()) note_guess(fmt::format("{}={}", item.key(), compact(item.value())));
  return add(op, std::move(in), attributes);
}

}  // namespace tilelab::internal
