// A softmax over a ragged batch in tile layout, and a transpose of a tensor with slack on its batch axis.
#include <iostream>
#include <tilelab/tilelab.hpp>

namespace {

using namespace tilelab;

Value softmax(const Value& x) {
  const ReduceOptions each_row{.axes = DimList{-1}, .keepdims = true};
  const Value powers = exp(sub(x, reduce_max(x, each_row).named("max")).named("shifted")).named("powers");
  return div(powers, reduce_sum(powers, each_row).named("total"));
}

}  // namespace

int main() {
  Function graph("attention");
  const Value scores = graph.input("scores", {3, 2, 10, 77}, DType::bf16, {.layout = Layout::tile});
  // Past each sequence's length, and in the slack, -inf gives a weight of exactly 0.
  const Value masked = fillpad(scores, {.value = Scalar::min(), .axes = DimList{-1}, .lengths = DimList{17, 77, 1}});
  graph.output("weights", softmax(masked.named("masked")));

  const Value heads =
      graph.input("heads", TensorType({1, 128, 10, 32}, DType::bf16, Layout::tile, Shape{32, 128, 32, 32}));
  graph.output("swapped", transpose(heads, 0, 1));

  const Result result =
      simulate(lower(graph), {{"scores", Tensor::random(scores.type())}, {"heads", Tensor::random(heads.type())}});
  for (const KernelReport& kernel : result.report.kernels) {
    for (const std::string& op : kernel.ops) std::cout << op << ' ';
    std::cout << "take " << kernel.cycles << " cycles\n";
  }
  const Tensor& weights = result.outputs.at("weights");
  std::cout << "a sequence of one gives the weights " << weights.at({2, 0, 0, 0}) << ", " << weights.at({2, 0, 0, 1})
            << "\nswapped is " << to_string(result.outputs.at("swapped").type()) << '\n';
  return result.verified() && weights.at({2, 0, 0, 0}) == 1 && weights.at({2, 0, 0, 1}) == 0 ? 0 : 1;
}
