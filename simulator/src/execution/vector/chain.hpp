// Runs neighbouring elementwise micro-ops a strip at a time, so that their operands stay in the host's L1.
#pragma once

#include <tilelab/schedule.hpp>
#include <vector>

#include "execution/vector/elementwise.hpp"

namespace tilelab::internal {

/// Where an operand lies, for each buffer slot.
using BySlot = std::array<std::byte*, max_buffers>;

/// Micro-ops on equally many elements, each of whose operands is one dense run. Each micro-op still reads and writes
/// its own bytes of the UB, and leaves there what it would have left if it had run whole.
class Chain {
 public:
  struct Link {
    FlatMap map;
    /// The result and the sources, in the order of `FlatMap::sizes`.
    std::array<BySlot, 3> operands;
  };

  /// Returns false, and adds nothing, if running by strips could change a result.
  bool add(const Link& link);

  /// Calls `between(elements)` after each micro-op's part of each strip.
  template <typename Between>
  void run(int slot, const Between& between) const {
    constexpr int64_t strip = 1024;
    const int64_t elements = links_.empty() ? 0 : links_[0].map.elements;
    for (int64_t first = 0; first < elements;) {
      const int64_t count = elements - first < strip + shortest_map ? elements - first : strip;
      for (const Link& link : links_) {
        const FlatMap& map = link.map;
        const auto at = [&](int operand) { return link.operands[operand][slot] + first * map.sizes[operand]; };
        const auto* number = reinterpret_cast<const std::byte*>(&map.number);
        map.routine({.columns = count}, at(0), at(1), map.sizes[2] > 0 ? at(2) : number);
        between(count);
      }
      first += count;
    }
  }

 private:
  std::vector<Link> links_;
};

}  // namespace tilelab::internal
