// The ops of one kernel, and the plan of a whole program, before any schedule is chosen.
#pragma once

#include <memory>
#include <string>
#include <tilelab/operation.hpp>
#include <tilelab/program.hpp>
#include <tilelab/schedule.hpp>
#include <vector>

#include "lowering/flat_graph.hpp"
#include "lowering/use.hpp"
#include "program/references.hpp"

namespace tilelab::internal {

/// Where one input of a stage comes from.
struct Operand {
  TensorType type;
  /// A fused producer, or -1.
  int stage = -1;
  /// Otherwise, a tensor in global memory.
  int tensor = -1;
  /// If every use asks for just the tile, the axes of the tile that it follows. Where tiles differ on none of them, it
  /// is the same whole tensor for all.
  std::optional<AxisSet> follows{};
  /// The node of the flat graph that makes it.
  int node = -1;
};

/// One graph op inside a kernel.
struct Stage {
  std::string name;
  std::string where;
  std::shared_ptr<const Operation> operation;
  std::vector<Operand> operands;
  /// The tensor that its result is stored in, or -1.
  int result = -1;
  /// For each axis of that result, the axis of the tile that it follows, or `Access::fixed` for all of it.
  Dims store_axes{};
  /// As in `Operand`, for its result.
  std::optional<AxisSet> follows{};
  int node = -1;
  std::shared_ptr<const Composite> part_of{};

  /// The space that its tiles cover.
  const Shape& space() const { return operation->reduction ? operands[0].type.shape() : operation->result.shape(); }
  /// The box of its result that a tile of the kernel stores.
  Box stored_under(const Box& tile) const;
};

/// The ops that share a kernel, producers first. Tiles cover the space of the last.
struct Group {
  std::vector<Stage> stages;
  Schedule schedule;
  /// Where the user gave the tile, for error messages.
  std::string tile_key;
  Machine machine;
  bool merges_partials = false;
  /// The axes that every tile covers whole.
  AxisSet whole{};

  const Stage& root() const { return stages.back(); }
  AxisSet reduced() const { return root().operation->reduction ? root().operation->reduction->axes : AxisSet(); }
  /// Of the tensor that the tiles cut up: the result, or a reduction's input.
  int tile_element_size() const {
    return size_of(root().operation->reduction ? root().operands[0].type.dtype() : root().operation->result.dtype());
  }
  /// The space with 1 on the axes that a search for a tile has no say in, and a tile with those axes whole.
  Shape free_space() const;
  Shape full_tile(Shape tile) const;
  /// Of one tile of the tensor that the tiles cut up. The kernel needs more of the UB than that.
  int64_t tile_bytes(const Shape& tile) const { return volume(full_tile(tile)) * tile_element_size(); }
  /// False if the tile is too large for the UB, or makes too many tiles, as far as can be told without expanding it.
  bool may_fit(const Shape& tile) const;
  /// Of a tensor that it loads or stores. Any other is that of its partial results, in two parts.
  TensorType type_of(int tensor) const;
  /// The accumulators of all parts of a split reduction, side by side on the first reduced axis.
  TensorType partials_type(int64_t parts) const;
  bool uses_tile_layout() const;
  /// Whether some op has fewer cuts within a part of its space than in all of it.
  bool has_local_cuts() const;
  /// Whether some op may make each tile a class of its own.
  bool is_irregular() const;
  bool can_split() const { return root().operation->reduction && root().operation->reduction->merge; }
};

/// A program before any schedule is chosen.
struct Plan {
  /// Without kernels or references.
  Program program;
  struct Entry {
    std::shared_ptr<const Group> group;
    /// The result shares its input's storage, or has no elements.
    bool needs_kernel = true;
    std::string why_separate{};
  };
  std::vector<Entry> entries;
  NeededTraffic traffic{};
};

}  // namespace tilelab::internal
