// Runs a kernel's operators on one tile, and adds the transfers.
#pragma once

#include "lowering/buffer_assignment.hpp"

namespace tilelab::internal {

/// Turns one tile of a group into micro-ops. Operators emit the vector work; this adds every transfer, runs fused
/// producers when they are asked for a box, and keeps a reduction's accumulator.
class TileExpander final : private Tile {
 public:
  explicit TileExpander(const Tiling& tiling, std::vector<LogicalBuffer> buffers = {})
      : group_(tiling.group()),
        partials_(tiling.partials()),
        layout_(tiling.layout()),
        lanes_(tiling.lanes()),
        assignment_(std::move(buffers)) {}

  /// Overwrites `code`, reusing its memory.
  void expand(const Box& tile, TileCode& code);
  const std::vector<LogicalBuffer>& buffers() const { return assignment_.buffers(); }

  /// Whether some tile had a gap after its rows.
  bool left_gaps() const { return left_gaps_; }

 private:
  /// The stage that is being expanded.
  struct Frame {
    int stage = 0;
    Box box;
    OffsetMap offset_map = fixed_box;
    /// Where its entries of `loaded_` start.
    std::size_t first_load = 0;
  };
  struct Loaded {
    int input;
    Box box;
    View view;
  };

  const Box& box() const override { return frame_.box; }
  View allocate(const Shape& shape, DType dtype) override;
  View load(int input, const Box& box) override;
  void load_into(const View& dst, int input, const Box& box) override;
  void emit(const MicroOp& op) override;

  const Stage& stage() const { return group_.stages[frame_.stage]; }
  const Operand& operand(int input, const Box& box) const;
  OffsetMap offset_map_of(int input) const;
  void check_view(const View& view) const;
  void append(const MicroOp& op, const OffsetMap& offset_map);
  View checked_result(const View& view, const Shape& shape);
  View run_producer(int stage, const Box& box, const OffsetMap& offset_map);
  View accumulate(const Reduction& reduction, const Shape& kept);
  View allocate_lanes(const Reduction& reduction);
  void expand_reduction(const Reduction& reduction);
  void store_result(const View& view, const Box& box, const OffsetMap& offset_map);
  void store_slack(Bits value, const Box& box, const OffsetMap& offset_map);

  const Group& group_;
  std::optional<int> partials_;
  RowLayout layout_;
  std::optional<Shape> lanes_;
  BufferAssignment assignment_;
  TileDraft draft_;
  bool left_gaps_ = false;
  Frame frame_;
  std::vector<Loaded> loaded_;
};

}  // namespace tilelab::internal
