// Runs a kernel's operators on one tile, and adds the transfers.
#pragma once

#include <tilelab/tile.hpp>

#include "lowering/buffer_assignment.hpp"

namespace tilelab::internal {

/// Turns one tile of a group into micro-ops. Operators emit the vector work; this adds every transfer, runs fused
/// producers when they are asked for a box, and keeps a reduction's accumulator. A box that is asked for twice is made
/// once.
class TileExpander final : private Tile {
 public:
  explicit TileExpander(const Tiling& tiling, std::vector<LogicalBuffer> buffers = {});

  /// Overwrites `code`, reusing its memory.
  void expand(const Box& tile, TileCode& code);
  const std::vector<LogicalBuffer>& buffers() const { return assignment_.buffers(); }
  /// Whether some tile had a gap after its rows.
  bool left_gaps() const { return left_gaps_; }

 private:
  /// A box, and how it moves with the tile.
  struct MovingBox {
    Box box;
    OffsetMap offset_map = fixed_box;

    friend bool operator==(const MovingBox&, const MovingBox&) = default;
  };
  /// The stage that is being expanded.
  struct Frame : MovingBox {
    int stage = 0;
  };
  /// A box of a stage's result, or of a tensor in global memory, that is in the UB.
  struct Held {
    int stage;
    int tensor;
    MovingBox place;
    View view;
  };

  const Box& box() const override { return frame_.box; }
  View allocate(const Shape& shape, DType dtype) override { return draft_.allocate(shape, dtype); }
  View load(int input, const Box& box) override;
  void load_into(const View& dst, int input, const Box& box) override;
  void emit(const MicroOp& op) override;

  const Stage& stage() const { return group_.stages[frame_.stage]; }
  const Operand& operand(int input, const Box& box) const;
  OffsetMap offset_map_of(int input) const;
  void check_view(const View& view) const;
  void append(const MicroOp& op, const OffsetMap& offset_map);
  View densified(const View& view);
  View checked_result(const View& view, const Shape& shape);

  void load_residents();
  View fetch(const Operand& source, const MovingBox& place);
  View run_stage(int index, const MovingBox& place);
  View reduce_in_place(const Reduction& reduction, const MovingBox& result);
  View allocate_lanes(const Reduction& reduction);
  View accumulate(const Reduction& reduction, const Shape& kept);
  View accumulate_with_compensation(const Reduction& reduction, const Shape& kept);
  void expand_reduction(const Reduction& reduction);

  void store_other_results();
  void store_result(const View& view, const MovingBox& place);
  void store_slack(Bits value, const MovingBox& place);

  const Group& group_;
  const Tiling::Options& options_;
  std::optional<Shape> lanes_;
  bool compensates_;
  /// The axes on which there is more than one tile.
  AxisSet moving_;
  BufferAssignment assignment_;
  TileDraft draft_;
  bool left_gaps_ = false;
  int64_t loads_ = 0;
  Frame frame_;
  std::vector<Held> held_;
  /// Whole tensors that the prologue left in the UB.
  std::vector<Held> residents_;
};

}  // namespace tilelab::internal
