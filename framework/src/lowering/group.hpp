// The ops of one kernel, and the plan of a whole program, before any schedule is chosen.
#pragma once

#include <memory>
#include <string>
#include <tilelab/program.hpp>
#include <vector>

#include "graph/graph.hpp"

namespace tilelab::internal {

/// A node's part in one kernel.
struct Member {
  /// The graph's node, or a copy of it that has the operation's `fused_form`.
  std::shared_ptr<const Node> node;
  /// How the node's space follows the kernel's tile, for each way in which it is read.
  std::vector<IndexMap> uses{};
  /// If the result goes to global memory: the part that a tile stores, and the tensor. The last member has both.
  std::optional<IndexMap> store{};
  int tensor = -1;
  /// The elements of one row that the op needs whole, or 0.
  int64_t row = 0;
  /// Whether the op makes the kernel more than a plain chain of ops, which takes room in the UB.
  bool branches = false;
};

/// The ops that share a kernel, producers first. Tiles cover the space of the last.
struct Group {
  /// A node that the kernel reads from global memory.
  struct Input {
    int node = 0;
    int tensor = 0;
    TensorType type;
  };

  std::vector<Member> members;
  Schedule schedule{};
  /// The axes that every tile covers whole.
  AxisSet whole{};
  /// The one member is a view that shares its input's storage, and runs no tile.
  bool is_alias = false;

  // The plan sets the fields below, and the members' tensors.
  std::vector<Input> inputs{};
  Machine machine{};
  /// Where the user gave the tile, for error messages.
  std::string tile_key = "schedule.tile";
  /// If the kernel merges the partial results of a split reduction: the cores that made them.
  std::optional<int> merges_partials{};

  /// The group that `root` starts.
  static Group of(std::shared_ptr<const Node> root, const Schedule& schedule);
  /// A kernel of a variant of the root alone. Its inputs are the tensors from `first_input` on.
  Group with_only(Node variant, int first_input, int result) const;

  const Node& root() const { return *members.back().node; }
  int most_cores() const { return merges_partials.value_or(product() ? machine.cube_cores() : machine.cores()); }
  const std::optional<Product>& product() const { return root().operation->product; }
  AxisSet reduced() const { return root().reduced(); }
  /// The place among `members` of the node with that id, or -1.
  int place_of(int node) const;
  /// The tensors that the kernel loads, and those that it stores.
  std::vector<int> reads() const;
  std::vector<int> writes() const;

  /// The element size of the tensor that the tiles cut up: the result, or a reduction's input.
  int tile_element_size() const { return size_of(root().space_type().dtype()); }
  /// `free_space` is the space with 1 on the `whole` axes, which a search can't choose. `full_tile` restores those axes
  /// in a tile.
  Shape free_space() const;
  Shape full_tile(Shape tile) const;
  /// The size of one tile of the tensor that the tiles cut up. The kernel needs more of the UB than that.
  int64_t tile_bytes(const Shape& tile) const { return volume(full_tile(tile)) * tile_element_size(); }
  /// False if the tile is too large for the UB, or makes too many tiles, as far as can be told without expanding it.
  bool may_fit(const Shape& tile) const;
  /// The type of a tensor that the kernel loads or stores. Any other tensor is taken for partial results, in two parts.
  TensorType type_of(int tensor) const;
  /// One accumulator of all parts of a split reduction, side by side on the first reduced axis.
  TensorType partials_type(int64_t parts, std::size_t accumulator = 0) const;
  bool uses_tile_layout() const;
  /// Whether some op has fewer cuts within a part of its space than in all of it.
  bool has_local_cuts() const;
  /// Whether some op may make each tile a class of its own.
  bool is_irregular() const;
  bool can_split() const { return root().operation->reduction && root().operation->reduction->merge; }
};

/// How a space follows its own tiles. An axis of length 1 doesn't move.
IndexMap tile_map(const Shape& space);

/// A program before any schedule is chosen.
struct Plan {
  /// The program has no kernels or references yet.
  Program program;
  struct Entry {
    std::shared_ptr<const Group> group;
    /// False if the result shares its input's storage, or has no elements.
    bool needs_kernel = true;
    std::string why_separate{};
  };
  std::vector<Entry> entries;
};

}  // namespace tilelab::internal
