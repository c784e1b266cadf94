// Gives each tile's allocations a place among the kernel's buffers.
#pragma once

#include "lowering/chip/tile_draft.hpp"

namespace tilelab::internal {

/// Maps the buffers that one tile allocated onto those of the whole kernel, which grow to fit every tile.
/// Temporaries whose lifetimes don't overlap share a buffer, and elementwise work overwrites an operand that it is the
/// last to read, so a long fused chain needs only a few.
class BufferAssignment {
 public:
  /// The memories in `one_way` get one staged buffer, and the others two.
  explicit BufferAssignment(MemorySet one_way) : one_way_(one_way) {}

  /// Rewrites the tile's views to name logical buffers.
  void assign(TileDraft& draft);
  /// Makes room for a buffer that no view names.
  void reserve(BufferRole role, int64_t bytes);
  const std::vector<LogicalBuffer>& buffers() const { return buffers_; }

 private:
  struct Lifetime {
    BufferRole role = BufferRole::temporary;
    std::size_t last = 0;
    int logical = -1;
  };

  void find_lifetimes(const TileDraft& draft);
  int spent_operand(const MicroOp& op, std::size_t index) const;
  int free_buffer(BufferRole role, CoreMemory memory, int64_t bytes, std::size_t index);

  MemorySet one_way_;
  std::vector<LogicalBuffer> buffers_;
  /// By memory, how many staged buffers this tile has asked for.
  std::array<int, core_memories.size()> turns_{};
  /// One lifetime for each allocation.
  std::vector<Lifetime> lifetimes_;
  /// For each logical buffer, the first op of this tile that may take it.
  std::vector<std::size_t> free_from_;
};

}  // namespace tilelab::internal
