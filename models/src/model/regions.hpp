// Cuts a model into regions between its products and the nodes that are left out.
#pragma once

#include <set>
#include <tilelab/model.hpp>

namespace tilelab::internal {

struct Region {
  /// Indices into the model's nodes, in order.
  std::vector<std::size_t> nodes;
  /// The tensors that the region must store.
  std::set<std::string> outputs;
  /// The node that the region is named after: its product, or else its last timed node.
  std::size_t head = 0;
};

/// Makes a timed node free if it moves no element, or leaves the node out if its function doesn't match it.
void settle(ModelNode& node);

/// The regions in topological order. A region of only free nodes does nothing, and is not listed.
std::vector<Region> cut_regions(const ModelGraph& model);

}  // namespace tilelab::internal
