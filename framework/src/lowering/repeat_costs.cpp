// Adds up, from the inputs forwards, what it takes to compute each op again.
#include "lowering/repeat_costs.hpp"

#include <set>

#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// The vector unit does about this many elementwise ops in the time that a store and a load of their result take.
constexpr int most_repeated_ops = 4;

/// Two kernels must come to the same bits, which only an exact op promises.
bool is_repeatable(const Operation& operation) {
  return operation.computes && !operation.reduction && !operation.error_bound && operation.whole_axes.none();
}

}  // namespace

RepeatCosts::RepeatCosts(const Graph& graph) : nodes_(graph.nodes), costs_(nodes_.size()) {
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (!nodes_[node].operation || !is_repeatable(*nodes_[node].operation)) continue;
    Cost cost{0, 1};
    for (const int input : std::set(nodes_[node].inputs.begin(), nodes_[node].inputs.end())) {
      const Cost read{real(nodes_[input].type.bytes()) * (nodes_[input].operation ? 2 : 1), 0};
      const Cost part = saves_traffic(input, 2) ? costs_[input].value() : read;
      cost = {cost.bytes + part.bytes, cost.ops + part.ops};
    }
    if (cost.ops <= most_repeated_ops) costs_[node] = cost;
  }
}

bool RepeatCosts::saves_traffic(int node, int64_t kernels) const {
  // The first kernel computes it either way. Stored, it is written once and read by each of the others.
  const std::optional<Cost>& cost = costs_[node];
  return cost && cost->bytes * real(kernels - 1) < real(nodes_[node].type.bytes()) * real(kernels);
}

}  // namespace tilelab::internal
