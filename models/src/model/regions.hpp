// Cuts a model into regions between the nodes that are left out.
#pragma once

#include <set>
#include <tilelab/model.hpp>

namespace tilelab::internal {

struct Region {
  /// Indices into the model's nodes, in order.
  std::vector<std::size_t> nodes;
  /// The tensors that it must store.
  std::set<std::string> outputs;
};

/// Makes a timed node free if it moves no element, or leaves it out if its function doesn't suit it.
void settle(ModelNode& node);

/// In the order of their first nodes. One of free nodes alone does nothing, and is not listed.
std::vector<Region> cut_regions(const ModelGraph& model);

}  // namespace tilelab::internal
