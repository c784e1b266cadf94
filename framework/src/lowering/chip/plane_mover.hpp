// Fills and copies any view with instructions that reach only rows on blocks. To shift rows of fp16 by one element:
//
//   before                     after
//   COPY q+1 <- p              IOTA, ADD ...   t, the place in p of each element of q's rows
//                              GATHER  s <- p, t
//                              COPY    h <- q[:, 0]      what shares a block with the start of each row
//                              COPY    q <- s
//                              COPY    q[:, 0] <- h
#pragma once

#include <map>

#include "lowering/chip/tile_draft.hpp"
#include "machine/planes.hpp"

namespace tilelab::internal {

/// The same work with at least two axes, in the order of `dst` in the UB, and with all axes joined that can be. The
/// last has unit stride in `dst`.
MicroOp with_joined_axes(MicroOp op);

class PlaneMover {
 public:
  PlaneMover(TileDraft& draft, const MachineModel& machine) : draft_(draft), machine_(machine) {}

  void fill(const View& dst, Bits value);
  void copy(const View& dst, const View& source);
  /// Appends a micro-op that the target can express.
  void put(MicroOp op);

  /// A new buffer with its rows on blocks, `phase` elements into them, and at least `pitch` apart.
  View allocate(const Shape& shape, DType dtype, int64_t pitch = 0, int64_t phase = 0);
  /// Whether an instruction may write on to the end of each row's last block.
  bool owns_row_ends(const View& view) const;
  /// Whether the instructions that `planes` needs are cheaper than a gather of the view.
  static bool beats_gathering(const std::optional<Planes>& planes, const View& view);

  /// The graph op that further micro-ops work for.
  void work_for(int member) { member_ = member; }
  /// Call where the following micro-ops may run without the earlier ones.
  void forget_contents() { contents_.clear(); }

 private:
  int64_t lanes_of(const View& view) const { return machine_.block() / size_of(view.dtype); }
  bool has_separate_rows(const View& view) const;
  std::optional<Bits> constant_in(const View& view) const;
  void move_in_phase(MicroOp op);
  bool pick(const MicroOp& op);
  bool transpose(const MicroOp& op);
  void gather(const View& dst, const View& source);
  View index_table(const View& places, const View& source, int64_t first_index);

  TileDraft& draft_;
  const MachineModel& machine_;
  int member_ = 0;
  /// For each buffer that has been written, its one value if it was last filled whole.
  std::map<int, std::optional<Bits>> contents_;
};

}  // namespace tilelab::internal
