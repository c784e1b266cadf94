// Cuts a model into regions between its products and the nodes that are left out.
#pragma once

#include <set>
#include <tilelab/model.hpp>

namespace tilelab::internal {

struct Region {
  /// Indices into the model's nodes, in order.
  std::vector<std::size_t> nodes;
  /// The tensors that it must store.
  std::set<std::string> outputs;
  /// The node that it is named after: its product, or else its last timed one.
  std::size_t head = 0;
};

/// Makes a timed node free if it moves no element, or leaves it out if its function doesn't suit it.
void settle(ModelNode& node);

/// Each comes after those that it reads. One of free nodes alone does nothing, and is not listed.
std::vector<Region> cut_regions(const ModelGraph& model);

}  // namespace tilelab::internal
