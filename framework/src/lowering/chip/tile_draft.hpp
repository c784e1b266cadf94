// One tile's micro-ops while each allocation is still a buffer of its own, so that passes can rewrite them.
#pragma once

#include <utility>
#include <vector>

#include "isa/operands.hpp"
#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// A buffer's elements as rows of `length`, each `phase` elements past the start of its `pitch`.
struct Rows {
  int64_t length = 1;
  int64_t pitch = 1;
  int64_t phase = 0;

  static Rows on_blocks(int64_t length, int64_t phase, DType dtype, const MachineModel& machine);
  int64_t bytes(const Shape& shape, DType dtype) const;
  /// Where a view of the dense buffer lies in this layout. Nothing if strides can't express the view.
  std::optional<View> place(View view) const;
};

struct Allocation {
  DType dtype = DType::fp32;
  Shape shape{};
  int64_t bytes = 0;
  BufferRole role = BufferRole::temporary;
  /// Set by `lay_out_rows`.
  Rows rows{};
  CoreMemory memory = CoreMemory::ub;
};

/// A tap is a store for verification, which must leave the tile's code as it is. Until the buffers are placed it names
/// no tensor, so the passes don't treat it as a transfer.
inline bool is_real_transfer(const MicroOp& op) { return op.tensor >= 0; }

class TileDraft {
 public:
  /// Starts a tile, which overwrites `target` and reuses its memory.
  void start(TileCode& target) {
    code = &target;
    target.ops.clear();
    target.offset_maps.clear();
    allocations.clear();
  }

  View allocate(const Shape& shape, DType dtype, BufferRole role = BufferRole::temporary) {
    allocations.push_back({dtype, shape, checked_multiply(volume(shape), size_of(dtype)), role});
    return View::dense(static_cast<int>(allocations.size()) - 1, dtype, shape);
  }

  /// The chip's pass leaves all other micro-ops as they are.
  bool is_in_ub(const MicroOp& op) const {
    bool is = true;
    for_each_view(op, [&](const View& view) { is = is && allocations[view.buffer].memory == CoreMemory::ub; });
    return is;
  }

  int size() const { return static_cast<int>(code->ops.size()); }

  void append(const MicroOp& op, const OffsetMap& offset_map = fixed_box) const {
    code->ops.push_back(op);
    code->offset_maps.push_back(offset_map);
  }

  /// Replaces each micro-op with those that `replace(op, offset_map)` appends. `finish()` may append more wherever a
  /// part of the code ends that runs without the next.
  template <typename Replace, typename Finish>
  void rewrite(const Replace& replace, const Finish& finish) {
    std::swap(old_, *code);
    code->ops.clear();
    code->offset_maps.clear();
    code->origin = old_.origin;
    int next = 0;
    const auto rewrite_up_to = [&](int end) {
      for (; next < end; ++next) {
        const MicroOp& op = old_.ops[next];
        is_in_ub(op) ? replace(op, old_.offset_maps[next]) : append(op, old_.offset_maps[next]);
      }
      finish();
      return size();
    };
    code->prologue_end = rewrite_up_to(old_.prologue_end);
    code->body_begin = rewrite_up_to(old_.body_begin);
    code->body_end = rewrite_up_to(old_.body_end);
    rewrite_up_to(static_cast<int>(old_.ops.size()));
  }

  template <typename Replace>
  void rewrite(const Replace& replace) {
    rewrite(replace, [] {});
  }

  TileCode* code = nullptr;
  std::vector<Allocation> allocations;

 private:
  TileCode old_;
};

}  // namespace tilelab::internal
