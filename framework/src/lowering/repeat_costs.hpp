// Whether an op that several kernels read is better computed in each of them than stored.
//
// A softmax of fp16 rows that don't fit the UB takes three kernels, which all need the rows in fp32. Stored, those cost
// 4 bytes an element to write, and 4 for each later kernel to read. Cast again in each kernel, they cost 2 to read.
#pragma once

#include "graph/graph.hpp"

namespace tilelab::internal {

class RepeatCosts {
 public:
  explicit RepeatCosts(const Graph& graph);

  bool saves_traffic(int node, int64_t kernels) const;

 private:
  /// The cost of computing a node's result again, from tensors in global memory.
  struct Cost {
    /// The bytes read. A tensor that would have to be stored first counts twice.
    double bytes = 0;
    int ops = 0;
  };

  const std::vector<Node>& nodes_;
  /// Nothing for an op that is never repeated.
  std::vector<std::optional<Cost>> costs_;
};

}  // namespace tilelab::internal
