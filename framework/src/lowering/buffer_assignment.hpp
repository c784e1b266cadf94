// Gives each tile's allocations a place among the kernel's buffers.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// Maps the buffers that one tile allocated onto those of the whole kernel, which grow to fit every tile.
/// Temporaries whose lifetimes don't overlap share a buffer, so a long fused chain needs only a few.
class BufferAssignment {
 public:
  explicit BufferAssignment(std::vector<LogicalBuffer> buffers) : buffers_(std::move(buffers)) {}

  void start_tile() { allocations_.clear(); }
  int allocate(int64_t bytes, BufferRole role = BufferRole::temporary);
  /// Throws `Error` unless the view lies inside a buffer of this tile.
  void check(const View& view) const;
  /// Rewrites the tile's views to name logical buffers.
  void assign(std::vector<MicroOp>& ops);

  const std::vector<LogicalBuffer>& buffers() const { return buffers_; }

 private:
  struct Allocation {
    int64_t bytes;
    BufferRole role;
    std::size_t last_use = 0;
    int logical = -1;
  };

  void find_roles_and_lifetimes(const std::vector<MicroOp>& ops);
  int take(const Allocation& allocation, std::size_t op);

  std::vector<LogicalBuffer> buffers_;
  std::vector<Allocation> allocations_;
  /// For each logical buffer, the first op of this tile that may take it.
  std::vector<std::size_t> free_from_;
};

}  // namespace tilelab::internal
