// A kernel cut into tiles of one shape: its grid, its classes and their code.
#pragma once

#include "lowering/group.hpp"
#include "machine/machine_model.hpp"
#include "program/stream.hpp"

namespace tilelab::internal {

inline constexpr int64_t max_tiles = int64_t{1} << 31;

/// `tile` aligned to the last axes of `space` and clamped to it.
Shape fit_tile(std::span<const int64_t> tile, const Shape& space);

/// How a kernel's tiles are dealt out. Each core takes a run of consecutive units.
struct Distribution {
  /// Into how many units the reduced tiles behind each result tile are split.
  int64_t parts = 1;
  int64_t units = 1;
  int cores = 1;
};

/// The tiles of a space. They are walked in row-major order, with the reduced axes innermost.
class TileGrid {
 public:
  TileGrid(const Shape& space, const Shape& tile, AxisSet reduced);

  const Shape& space() const { return space_; }
  const Shape& tile() const { return tile_; }
  AxisSet reduced() const { return reduced_; }
  /// The axes, outermost first.
  const Dims& order() const { return order_; }
  /// Tiles on each axis. An empty reduced axis has one, which is empty.
  const Dims& counts() const { return counts_; }
  int64_t result_tiles() const { return result_tiles_; }
  int64_t tiles_per_result() const { return tiles_per_result_; }
  int64_t tiles() const { return result_tiles_ * tiles_per_result_; }

  Box box(const Dims& index) const;
  /// The index of the tile at `position` in the walk.
  Dims index(int64_t position) const;
  /// A reduction that would leave half of `cores` idle is split, if it may be.
  Distribution distribute(int cores, bool may_split) const;
  int64_t most_tiles_of_a_core(const Distribution& distribution) const;

 private:
  Shape space_;
  Shape tile_;
  AxisSet reduced_;
  Dims order_;
  Dims counts_;
  int64_t result_tiles_ = 1;
  int64_t tiles_per_result_ = 1;
};

/// Tiles in a row on one axis. Those that lie `period` apart are one class.
struct Segment {
  int64_t first = 0;
  int64_t count = 0;
  /// From 1, where they are all alike, to `count`, where each is a class of its own.
  int64_t period = 1;
  /// The classes before it on the axis.
  int64_t first_class = 0;
};

/// Where the rows of a tile lie in the UB.
enum class RowLayout : std::uint8_t {
  on_blocks,   ///< Each row starts on a block, so vector work is in phase, but each row is a burst.
  packed,      ///< Only bursts start on blocks, so they are long, but moving a row is a gather.
  as_written,  ///< Without the chip's rules, for a given tile that fits no other way.
};

enum class BufferRole : std::uint8_t { accumulator, resident, in, out, temporary };

struct LogicalBuffer {
  BufferRole role = BufferRole::temporary;
  int ordinal = 0;
  int64_t bytes = 0;

  /// Only transfers overlap with other tiles' work, so only their buffers need a copy per slot.
  bool rotates() const { return role == BufferRole::in || role == BufferRole::out; }
};

/// A group cut into tiles of one shape: its tile classes, their code and the UB that they need.
class Tiling {
 public:
  struct Options {
    RowLayout layout = RowLayout::on_blocks;
    /// For a split reduction, the tensor that takes the accumulators in place of the result.
    std::optional<int> partials{};
    /// With more classes than this, look at only so many tiles. The tiling is then good for estimates alone.
    int64_t sample = INT64_MAX;
    /// For verification: by stage, a tensor that gets a copy of all that the stage makes, or -1.
    std::vector<int> taps{};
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
  /// Whether `RowLayout::packed` would be any different.
  bool has_gaps() const { return has_gaps_; }
  bool sampled() const { return samples_ > 0; }
  const std::vector<Segment>& segments(int axis) const { return segments_[axis]; }
  const std::vector<LogicalBuffer>& buffers() const { return buffers_; }
  int64_t placed_bytes(const LogicalBuffer& buffer) const;
  int64_t ub_bytes(int slots) const;
  /// Whether the chip lets a kernel use that much.
  bool fits(int slots) const { return ub_bytes(slots) <= group_->machine.model().usable_ub(); }
  /// The same tiling, storing its accumulators in the tensor `partials`.
  std::shared_ptr<const Tiling> with_partials(int partials) const;
  /// What making this tiling cost.
  int64_t expanded_ops() const { return expanded_ops_; }

  /// The code of each class, in row-major order of classes. Empty if there is too much of it to keep.
  const std::vector<TileCode>& codes() const { return codes_; }
  const Shape& class_counts() const { return class_counts_; }
  /// As `MicroOpStream::for_each_class`.
  void for_each_class(const Distribution& distribution, const std::function<void(const TileClass&)>& visit) const;

 private:
  /// Tiles that share their code: the first one's index, and how many there are on each axis.
  struct Members {
    Dims first;
    Dims counts;
    Dims periods;
  };
  Members members_of(const Dims& class_index) const;
  Dims sample_index(int64_t sample) const;
  void expand_classes();
  void for_each_sample(int64_t parts, const std::function<void(const TileClass&)>& visit) const;

  std::shared_ptr<const Group> group_;
  TileGrid grid_;
  Options options_;
  bool has_gaps_ = false;
  int64_t samples_ = 0;
  int64_t expanded_ops_ = 0;
  std::array<std::vector<Segment>, max_rank> segments_;
  Shape class_counts_;
  std::vector<LogicalBuffer> buffers_;
  std::vector<TileCode> codes_;
};

}  // namespace tilelab::internal
