// Runs a kernel's operators on one tile, and adds the transfers.
#pragma once

#include <tilelab/tile.hpp>

#include "lowering/buffer_assignment.hpp"

namespace tilelab::internal {

/// Turns one tile of a group into micro-ops. Operators emit the vector work; the expander adds every transfer, runs
/// fused producers when they are asked for a box, and keeps a reduction's accumulators. A box that is asked for twice
/// is made once.
class TileExpander final : private CubeTile {
 public:
  explicit TileExpander(const Tiling& tiling);

  /// Overwrites `code`, reusing its memory.
  void expand(const Box& tile, TileCode& code);
  const std::vector<LogicalBuffer>& buffers() const { return assignment_.buffers(); }
  /// Whether some tile had a gap after its rows.
  bool left_gaps() const { return left_gaps_; }

 private:
  /// A box, and how it moves with the tile.
  struct MovingBox {
    Box box;
    IndexMap map;

    /// The box of a tensor of `shape` that follows this one as `next` says.
    MovingBox through(const IndexMap& next, const Shape& shape) const { return {next.box(box, shape), map.then(next)}; }
    OffsetMap offsets() const { return offset_map_of(map); }
  };
  /// The member that is being expanded.
  struct Frame : MovingBox {
    int member = 0;
  };
  /// A box of a node's result that is in the UB.
  struct Held {
    int node;
    Box box;
    OffsetMap offsets;
    View view;
  };

  const Box& box() const override { return frame_.box; }
  Box box_of(int input) const override;
  View indices(int axis) override;
  View allocate(const Shape& shape, DType dtype) override { return draft_.allocate(shape, dtype); }
  View load(int input, const Box& box) override;
  void load_into(const View& dst, int input, const Box& box) override;
  View load_at(int input, const Box& box, int axis, const View& indices) override;
  void store(const View& values, const Box& box) override { store_at(values, box, 0, {}, false); }
  void store_at(const View& values, const Box& box, int axis, const View& indices, bool adds) override;
  void emit(const MicroOp& op) override;
  const CubeSteps& steps() const override { return options_.steps; }
  View allocate_in(CoreMemory memory, const Shape& shape, DType dtype) override;
  void load_to_l1(const View& dst, int input, const Box& box, MatrixSize matrix) override;

  const Member& member() const { return group_.members[frame_.member]; }
  const Node& node() const { return *member().node; }
  const TensorType& input_type(int input) const;
  MovingBox checked_place(int input, const Box& box) const;
  void check_view(const View& view) const;
  void append(const MicroOp& op, const OffsetMap& offset_map);
  View densified(const View& view);
  View checked_result(const View& view, const Shape& shape);

  void find_residents();
  void load_residents();
  View fetch(int source, const MovingBox& place);
  int tensor_of(int source) const;
  void copy_in(const View& dst, int source, const MovingBox& place);
  View run_member(int index, const MovingBox& place);
  Views begin_accumulators(const Reduction& reduction, const Shape& shape, BufferRole role, bool pitch = false);
  View reduce_in_place(const Reduction& reduction);
  Views accumulate(const Reduction& reduction, const Shape& kept);
  void expand_reduction(const Reduction& reduction);
  MovingBox place_of_partials(AxisSet reduced) const;
  void expand_product(const Product& product);

  void store_other_results();
  void store_result(const View& view, const MovingBox& place);
  void store_slack(Bits value, const MovingBox& place);

  const Group& group_;
  const Tiling::Options& options_;
  std::optional<Shape> lanes_;
  bool compensates_;
  /// Whether a result takes several tiles.
  bool accumulates_;
  /// The axes on which there is more than one tile.
  AxisSet moving_;
  BufferAssignment assignment_;
  TileDraft draft_;
  bool left_gaps_ = false;
  int64_t loads_ = 0;
  Frame frame_;
  std::vector<Held> held_;
  /// The nodes whose whole result is the same for every tile, and where the prologue left them in the UB.
  std::vector<std::pair<int, Shape>> invariants_;
  std::vector<Held> residents_;
};

}  // namespace tilelab::internal
