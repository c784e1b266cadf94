// Recipes for the kernels whose time follows from how many bytes they move, and from a few ops on each element.
#include <cmath>
#include <tilelab/indexing.hpp>
#include <tilelab/rearrange.hpp>
#include <tilelab/reduce.hpp>
#include <utility>

#include "profile/kernel_graph.hpp"

namespace tilelab::internal::recipes {
namespace {

/// The float dtype that is nearest in size to the tensor's dtype.
DType float_like(const ProfileTensor& tensor) {
  const DType dtype = profile_dtype(tensor);
  return is_float(dtype) ? dtype : size_of(dtype) > 2 ? DType::fp32 : DType::fp16;
}

/// The kernel's largest tensor. For a Foreach kernel, all the tensors of one list count as a single tensor.
ProfileTensor stream_of(const KernelSignature& kernel) {
  std::vector<ProfileTensor> all = kernel.inputs;
  all.insert(all.end(), kernel.outputs.begin(), kernel.outputs.end());
  const auto largest = static_cast<std::size_t>(std::ranges::max_element(all, {}, &ProfileTensor::bytes) - all.begin());
  ProfileTensor stream = usable_tensor(all, largest);
  if (!lower_case(kernel.type).starts_with("foreach")) return stream;
  const double written = total_bytes(kernel.outputs);
  const double list = written >= stream.bytes() ? written : total_bytes(kernel.inputs);
  stream.shape = {std::llround(std::min(list / size_of(profile_dtype(stream)), 1e10))};
  return stream;
}

}  // namespace

Value streamed(KernelGraph& graph, Op steps) {
  constexpr double most_streams = 16;
  for (const char* product : {"conv", "matmul", "attention", "gru", "lstm", "rnn"}) {
    if (lower_case(graph.kernel.type).find(product) != std::string::npos)
      throw Error("", "no graph is known for this kind of product");
  }
  graph.stands_in = true;
  graph.guessed.emplace_back("ops=" + quote(steps));
  const ProfileTensor stream = stream_of(graph.kernel);
  const DType dtype = float_like(stream);
  const int64_t elements = volume(Shape(stream.shape));
  const int64_t row = stream.shape.empty() || steps.find("rows") == Op::npos ? elements : stream.shape.back();
  const Lengths shape = {elements / row, row};
  const auto streams_in = [&](const std::vector<ProfileTensor>& tensors) {
    return std::lround(std::min(total_bytes(tensors) / stream.elements() / size_of(dtype), most_streams));
  };
  int64_t unread = streams_in(graph.kernel.inputs);
  Value value = unread-- > 0 ? graph.add_input(shape, dtype) : broadcast_to(graph.add_input({}, dtype), shape);
  const auto operand = [&] { return unread-- > 0 ? ValueOrNumber(graph.add_input(shape, dtype)) : any_number; };
  for (const std::string_view step : split(steps, " ")) {
    if (step == "rows") {
      value = value * reduce_sum(value, {DimList{-1}, true});
    } else {
      value = KernelGraph::add(
          step, builtin_operators().find(step)->inputs == 1 ? Operands{value} : Operands{value, operand()});
    }
  }
  while (unread > 0) value = value + operand();
  const int64_t writes = streams_in(graph.kernel.outputs);
  for (int64_t more = 1; more < writes; ++more) graph.store(std::exchange(value, value + 1));
  return writes > 0 ? value : reduce_sum(value);
}

Value moved(KernelGraph& graph, Op which) {
  graph.stands_in = true;
  Lengths shape = graph.result_shape();
  for (std::size_t input = 1; input < graph.input_count() && which == "updates"; ++input) {
    if (graph.kernel.inputs[input].dtype == graph.kernel.outputs[0].dtype) shape = graph.shape(input);
  }
  return cast(graph.add_input(shape, graph.result_dtype()), graph.result_dtype());
}

Value gathered(KernelGraph& graph, Op /*op*/) {
  const auto result_on = [&](int64_t axis) {
    Lengths shape = graph.shape(0);
    shape.insert(shape.erase(shape.begin() + axis), graph.shape(1).begin(), graph.shape(1).end());
    return shape;
  };
  require(!graph.shape(0).empty());
  int64_t axis = std::ssize(graph.shape(0)) - 1;
  for (int64_t earlier = axis; earlier-- > 0;) axis = result_on(earlier) == graph.result_shape() ? earlier : axis;
  return graph.guess("gather", {graph.input(0), graph.input(1, graph.dtype(1))}, {{"axis", axis}});
}

}  // namespace tilelab::internal::recipes
