// A kernel as a tree of loops, and the two ways to read it: run by run on one core, or statement by statement.
//
//   COPY_IN const0 <- w[0:64]                    ops: every core runs these
//   for i0 in range(0, 512, 8):                  loop
//     VEC_DUP acc0                               ops: so does each core that has a tile in this round
//     for i1 in range(0, 4096, 64):              loop
//       tile: COPY_IN in0 <- x[i0:+8, i1:+64]    tile: one core runs it, in its next buffer slot
//             ADD acc0 <- acc0, in0
//     COPY_OUT y[i0:+8] <- acc0                  ops
//
// Tiles are numbered in the order in which one core would meet them, and each core takes a consecutive range.
#pragma once

#include <climits>
#include <functional>

#include "program/body_store.hpp"

namespace tilelab::internal {

/// The name, before its number, of the buffer that no micro-op names: see `scratch_bytes`.
inline constexpr std::string_view scratch_buffer = "scratch";
inline constexpr int64_t max_tiles = int64_t{1} << 31;

/// A statement. The `tile` and `ops` statements take the tree's bodies in order, so they need not name them.
struct LoopNode {
  /// A loop's last round ends at its `stop`, if it has one.
  enum class Kind : std::uint8_t { loop, tile, ops, stop };

  Kind kind = Kind::loop;
  /// Each of a loop's `count` rounds runs `inner`, and then adds `step` to this entry of the `TileOffset`.
  int axis = 0;
  int64_t count = 1;
  int64_t step = 0;
  std::vector<LoopNode> inner{};
  /// The node stands for this many consecutive statements that differ only in their bodies, so an irregular list is one
  /// node.
  int64_t copies = 1;

  /// The totals of one copy, which `add` keeps.
  int64_t tiles = kind == Kind::tile ? 1 : 0;
  int64_t bodies = kind == Kind::tile || kind == Kind::ops ? 1 : 0;
  int64_t tiles_a_round = 0;
  bool has_stop = false;

  /// Appends a statement to a loop.
  void add(LoopNode node);
  friend bool operator==(const LoopNode&, const LoopNode&) = default;
};

struct LoopTree {
  BodyStore bodies;
  /// A loop of one round.
  LoopNode root{};
};

/// How a kernel's tiles are dealt out. Each core takes a run of consecutive units.
struct Distribution {
  /// Into how many units the tiles that belong together are split. With more than one, each core takes one unit.
  int64_t parts = 1;
  int64_t units = 1;
  int cores = 1;
  /// How many consecutive tiles belong together, such as those that add to one result tile of a reduction.
  int64_t together = 1;

  int64_t first_unit(int core) const { return units * core / cores; }
  int64_t first_tile(int core) const { return first_unit(core) * together / parts; }
};

/// Where a buffer of the bodies lies in `Kernel::ub`.
struct Placement {
  int first = 0;
  int slot_stride = 0;  // 1 if each slot has its own copy
  std::string name{};

  int in_slot(int slot) const { return first + slot_stride * slot; }
};

/// Appends a buffer to `kernel.ub`, with a copy for each slot if it `rotates`. Without `offset`, it follows the last
/// buffer in its memory.
Placement place_buffer(Kernel& kernel, const std::string& name, int64_t bytes, bool rotates,
                       std::optional<int64_t> offset = std::nullopt, const std::string& memory = {});

/// A line of the tree as it is printed: a statement, or the end of a loop.
struct TreeLine {
  const LoopNode& node;
  /// How many loops lie around the line.
  int depth = 0;
  /// How often the statement runs, and at which offsets. Only a `tile` or `ops` statement has code.
  TileClass runs{};
  /// How many tiles come before the statement's first run.
  int64_t tiles_before = 0;
  bool is_end = false;
};

/// All that a kernel runs. Lowering, the program file and `Kernel::set_instructions` each build one.
struct KernelLoops {
  std::shared_ptr<const LoopTree> tree{};
  Distribution distribution{};
  /// A core's tiles take this many slots in turn.
  int slots = 1;
  /// Empty if the views index `Kernel::ub` directly.
  std::vector<Placement> placements{};
  /// The file that the kernel was read from.
  std::string file{};

  // Only lowering sets the fields below, which serve reports.
  /// The iteration space that the tiles cover.
  std::optional<Shape> space{};
  /// One tile of `space`. In a product it differs from `Kernel::tile`.
  Shape space_tile{};
  /// For a product: the upper limit of each entry of `Kernel::tile`.
  Shape extents{};
  /// The multiplications that the kernel's ops need under any schedule.
  std::optional<int64_t> needed_macs{};
  /// By graph op, the elements that it must compute under any schedule. A schedule may compute some twice.
  std::vector<int64_t> needed_elements{};
  /// If the kernel stores partial results: the first of their tensors, and the bytes of the result that they stand for.
  int partials = INT_MAX;
  int64_t result_bytes = 0;
  /// The kernel merges partial results, so another schedule would not have it at all.
  bool is_avoidable = false;

  /// A tree without tiles is a literal list, whose bodies name their cores.
  bool is_list() const { return tree->root.tiles == 0; }
  /// The number of independent walks, which threads may run in parallel: one for each core, or one for a whole list.
  int walks() const { return distribution.cores; }
  /// Returns false if the reader ended the walk.
  bool walk(int walk_index, RunReader& reader) const;
  /// Takes the walks one after another, until the reader ends one.
  void walk_all(RunReader& reader) const;
  void for_each_line(const std::function<void(const TreeLine&)>& visit) const;
  /// Visits each body once, and so covers every micro-op of every walk.
  void for_each_class(const std::function<void(const TileClass&)>& visit) const;

  /// The index in `Kernel::ub` of a body's buffer.
  int in_slot(int buffer, int slot) const { return placements.empty() ? buffer : placements[buffer].in_slot(slot); }
  /// Micro-op `op` of the run's tile `tile`, with its real box and buffers.
  Instruction instruction(const TileRun& run, int64_t tile, int op) const;
};

/// As `describe`, for a body's micro-op: "COPY_IN in0 bf16[8, 16] <- x[i0:+8, 224+i1:+16]".
std::string describe_in_loops(const TileClass& tiles, int op, const Kernel& kernel, const Program& program);

}  // namespace tilelab::internal
