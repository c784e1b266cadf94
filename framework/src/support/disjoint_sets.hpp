// Which members of a graph are connected: union-find.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace tilelab::internal {

/// The numbers below `count`, each at first in a set of its own.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  /// The least member of the set that holds `member`.
  std::size_t root_of(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  bool are_joined(std::size_t one, std::size_t other) { return root_of(one) == root_of(other); }

  void join(std::size_t one, std::size_t other) {
    one = root_of(one);
    other = root_of(other);
    parents_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace tilelab::internal
