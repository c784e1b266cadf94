// Finds an ignored reserve, ops that no output needs, and outputs that are mostly NaN.
#include "run/warnings.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "graph/graph.hpp"
#include "machine/machine_model.hpp"
#include "program/loop_tree.hpp"
#include "run/computed_elements.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<std::string> unused_ops(const Graph& graph) {
  std::set<int> needed;
  for (const auto& output : graph.outputs) needed.insert(output.second);
  std::vector<std::string> unused;
  for (auto index = static_cast<int>(graph.nodes.size()); index-- > 0;) {
    const Node& node = graph.nodes[index];
    if (needed.contains(index)) needed.insert(node.inputs.begin(), node.inputs.end());
    if (!needed.contains(index) && node.op) unused.push_back(quote(node.name));
  }
  std::ranges::reverse(unused);
  return unused;
}

/// Counts the NaNs among the elements that `mask` sets, or among all elements if `mask` is empty.
int64_t count_nans(const Tensor& tensor, const std::vector<bool>& mask = {}) {
  if (!is_float(tensor.dtype())) return 0;
  constexpr int64_t chunk = 4096;
  const Tensor dense = tensor.logical();
  const int64_t elements = volume(dense.shape());
  std::vector<float> numbers;
  int64_t nans = 0;
  for (int64_t first = 0; first < elements; first += chunk) {
    numbers.resize(std::min(chunk, elements - first));
    widen(dense.dtype(), &dense.bytes()[first * size_of(dense.dtype())], numbers);
    int any = 0;  // a loop that the compiler vectorises
    for (const float number : numbers) any |= std::isnan(number) ? 1 : 0;
    for (int64_t index = 0; any != 0 && index < std::ssize(numbers); ++index)
      nans += std::isnan(numbers[index]) && (mask.empty() || mask[first + index]) ? 1 : 0;
  }
  return nans;
}

/// Whether a NaN can reach an output of a program without being computed.
bool is_given_nans(const Program& program, const Tensors& inputs) {
  bool found = std::ranges::any_of(inputs, [](const auto& input) { return count_nans(input.second) > 0; });
  for (const Kernel& kernel : program.kernels) {
    kernel.loops->for_each_class([&](const TileClass& tiles) {
      for (const MicroOp& op : tiles.code->ops)
        found = found || (op.number && std::isnan(to_number(*op.number, number_dtype(op))));
    });
  }
  return found;
}

}  // namespace

std::vector<std::string> machine_warnings(const Machine& machine) {
  const auto reserve = static_cast<int64_t>(machine.model().ub_reserved_bytes.value);
  if (reserve < machine.ub_bytes()) return {};
  return {fmt::format(
      "{} reserves {} bytes of a UB of {}, so the reserve is ignored. Set ub_reserved_bytes below ub_bytes.",
      quote(machine.name()), grouped(reserve), grouped(machine.ub_bytes()))};
}

std::vector<std::string> program_warnings(const Program& program, const Experiment* experiment) {
  constexpr int64_t most_named = 20;
  std::vector<std::string> warnings = program.warnings;
  std::ranges::move(machine_warnings(program.machine), std::back_inserter(warnings));
  if (experiment == nullptr) return warnings;
  std::vector<std::string> unused = unused_ops(experiment->graph.function.graph());
  const int64_t count = std::ssize(unused);
  if (count == 0) return warnings;
  unused.resize(std::min(count, most_named));
  warnings.push_back(
      fmt::format(R"(no output needs {}{}, so {} neither run nor timed. List what you want in "outputs".)",
                  joined(unused), count > most_named ? fmt::format(" and {} more", grouped(count - most_named)) : "",
                  count == 1 ? "that op is" : "those ops are"));
  return warnings;
}

std::vector<std::string> nan_warnings(const Program& program, const Experiment* experiment, const Tensors& inputs,
                                      const Tensors& outputs) {
  std::set<std::string> suspects;
  for (const auto& [name, tensor] : outputs) {
    if (count_nans(tensor) > 0) suspects.insert(name);
  }
  // A program alone doesn't say which elements it computes.
  if (suspects.empty() || (experiment == nullptr && is_given_nans(program, inputs))) return {};
  ElementMasks masks;
  if (experiment != nullptr)
    masks = computed_elements(experiment->graph.function, experiment->options.symbols, inputs, suspects);

  std::vector<std::string> warnings;
  for (const std::string& name : suspects) {
    const std::vector<bool>& mask = masks.try_emplace(name, volume(outputs.at(name).shape()), true).first->second;
    const int64_t computed = std::ranges::count(mask, true);
    const int64_t nans = count_nans(outputs.at(name), mask);
    if (2 * nans <= computed) continue;
    warnings.push_back(
        fmt::format("the output {} is NaN in {} of {}, so checking it proves little. Give the inputs \"data\" in the "
                    "range that the ops need.",
                    quote(name), grouped(nans), counted(computed, "computed element")));
  }
  return warnings;
}

}  // namespace tilelab::internal
