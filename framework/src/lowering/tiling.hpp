// A kernel cut into tiles of one shape: its grid, its classes and their code.
#pragma once

#include "lowering/tile_classes.hpp"
#include "machine/route.hpp"
#include "program/traffic.hpp"

namespace tilelab::internal {

/// Where the rows of a tile lie in the UB.
enum class RowLayout : std::uint8_t {
  on_blocks,   ///< Each row starts on a block, so vector work is in phase, but each row is a burst.
  packed,      ///< Only bursts start on blocks, so they are long, but moving a row is a gather.
  as_written,  ///< Without the chip's rules, for a given tile that fits no other way.
};

/// A memory has two `staged` buffers if they fit, and the steps of a product's tile use them in turn.
enum class BufferRole : std::uint8_t { accumulator, resident, in, out, temporary, scratch, staged };

inline constexpr std::array core_memories = {CoreMemory::l0c,        CoreMemory::l0a, CoreMemory::l0b,
                                             CoreMemory::bias_table, CoreMemory::l1,  CoreMemory::workspace,
                                             CoreMemory::ub};
using MemorySet = std::bitset<core_memories.size()>;

struct LogicalBuffer {
  BufferRole role = BufferRole::temporary;
  int ordinal = 0;
  int64_t bytes = 0;
  CoreMemory memory = CoreMemory::ub;

  /// Only transfers overlap with other tiles' work, so only their buffers need a copy per slot.
  bool rotates() const { return role == BufferRole::in || role == BufferRole::out; }
};

/// How much of a tiling is expanded and kept.
struct Sampling {
  /// With more classes than this, only a sample of the tiles is expanded, and the tiling is good only for pricing.
  int64_t most_classes = INT64_MAX;
  int64_t tiles = 0;
  /// A sample ends at about this many micro-ops.
  int64_t ops = 0;
  /// A tile with more loads throws `TooManyLoads`.
  int64_t most_loads = INT64_MAX;
};

/// Not a `std::exception`, so that it passes through operators as it is.
struct TooManyLoads {};

/// A group cut into tiles of one shape: its tile classes, their code and the UB that they need.
class Tiling {
 public:
  struct Options {
    RowLayout layout = RowLayout::on_blocks;
    /// For a split reduction, the first of the tensors that take the accumulators in place of the result.
    std::optional<int> partials{};
    Sampling sampling{};
    /// For verification: by member, a tensor that gets a copy of all that the member makes, or -1.
    std::vector<int> taps{};
    /// A product's schedule.
    CubeSteps steps{};
  };

  Tiling(std::shared_ptr<const Group> group, const Shape& tile, const Options& options);

  const Group& group() const { return *group_; }
  const std::shared_ptr<const Group>& shared_group() const { return group_; }
  const TileGrid& grid() const { return grid_; }
  std::optional<int> partials() const { return options_.partials; }
  const Options& options() const { return options_; }
  RowLayout layout() const { return options_.layout; }
  /// On each reduced axis, the extent of the accumulator that tile after tile is added to. Nothing if each tile is
  /// reduced on its own.
  std::optional<Shape> lanes() const;
  /// How often an accumulator is added to, if one core does all of a reduction.
  int64_t accumulating_steps() const;
  /// Whether a sum runs over so many tiles that it carries its rounding error along.
  bool compensates() const;
  /// Whether `RowLayout::packed` would be any different.
  bool has_gaps() const { return has_gaps_; }
  bool sampled() const { return !classes_; }
  /// Requires a tiling that isn't sampled.
  const TileClasses& classes() const { return classes_.value(); }
  /// The traffic on one core, which loads its residents only once.
  const std::vector<TensorTraffic>& traffic() const { return traffic_; }
  const std::vector<LogicalBuffer>& buffers() const { return buffers_; }
  int64_t placed_bytes(const LogicalBuffer& buffer) const;
  /// Whether the buffer has a copy for each slot. A lone staged buffer does if there is room.
  bool rotates(const LogicalBuffer& buffer, int slots) const;
  int64_t bytes_in(CoreMemory memory, int slots) const;
  int64_t ub_bytes(int slots) const { return bytes_in(CoreMemory::ub, slots); }
  /// What the chip lets this kernel use of a memory.
  int64_t room_in(CoreMemory memory) const;
  /// A memory in which the buffers need more than `room_in` allows, if any.
  std::optional<CoreMemory> overflow(int slots) const;
  bool fits(int slots) const { return !overflow(slots); }
  Unit unit() const { return unit_; }
  Route route_of(const MicroOp& op) const;
  /// The memories that have room for only one staged buffer.
  MemorySet one_way() const { return one_way_; }
  /// The same tiling, storing its accumulators in the tensor `partials`.
  std::shared_ptr<const Tiling> with_partials(int partials) const;
  /// The same tiling with its bodies packed. They take a tenth of the memory, and are slower to walk.
  std::shared_ptr<const Tiling> packed() const;
  /// The micro-ops expanded for the tiling's classes, or for its sample.
  int64_t expanded_ops() const { return expanded_ops_; }
  int64_t ops_of_a_tile() const { return ceil_div(expanded_ops_, expanded_tiles_); }
  /// About how many micro-ops are expanded to build the tiling with all its classes, and to walk it once.
  int64_t ops_to_walk() const;

  /// The loops over the tiles. A sample's loops are good only for pricing.
  const std::shared_ptr<const LoopTree>& tree() const { return tree_; }

 private:
  void expand_tiles();

  std::shared_ptr<const Group> group_;
  TileGrid grid_;
  Options options_;
  Unit unit_ = Unit::vector;
  MemorySet one_way_;
  bool has_gaps_ = false;
  int64_t expanded_ops_ = 0;
  int64_t expanded_tiles_ = 0;
  std::optional<TileClasses> classes_;
  std::vector<TensorTraffic> traffic_;
  std::vector<LogicalBuffer> buffers_;
  std::shared_ptr<const LoopTree> tree_;
};

}  // namespace tilelab::internal
