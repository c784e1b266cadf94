// Loops over strided arrays, and copies between them.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <tilelab/dims.hpp>

namespace tilelab::internal {

/// Loops over one shape for several operands, innermost first. Axes that lie back to back in all of them are merged.
template <std::size_t Operands>
struct LoopNest {
  using Offsets = std::array<int64_t, Operands>;
  struct Loop {
    int64_t count = 1;
    Offsets strides{};
  };

  LoopNest() = default;
  LoopNest(const Shape& shape, const std::array<Dims, Operands>& strides) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      Loop loop{shape[axis], {}};
      bool continues = depth > 0;
      for (std::size_t operand = 0; operand < Operands; ++operand) {
        loop.strides[operand] = strides[operand][axis];
        continues = continues && loop.strides[operand] == loops[depth - 1].strides[operand] * loops[depth - 1].count;
      }
      if (continues) {
        loops[depth - 1].count *= loop.count;
      } else {
        loops[depth++] = loop;
      }
    }
  }

  /// Calls `body(offsets)` for each step of all but the `inner` innermost loops, which are the body's to run.
  template <typename Body>
  void for_each_outer(int inner, const Body& body) const {
    Offsets offsets{};
    std::array<int64_t, max_rank> index{};
    for (int level = inner; true; level = inner) {
      body(offsets);
      for (; level < depth && ++index[level] == loops[level].count; ++level) {
        index[level] = 0;
        advance(offsets, loops[level], 1 - loops[level].count);
      }
      if (level >= depth) return;
      advance(offsets, loops[level], 1);
    }
  }

  std::array<Loop, max_rank> loops{};
  int depth = 0;

 private:
  static void advance(Offsets& offsets, const Loop& loop, int64_t steps) {
    for (std::size_t operand = 0; operand < Operands; ++operand) offsets[operand] += steps * loop.strides[operand];
  }
};

/// Rows and columns of a copy, with steps in bytes.
struct CopyPlane {
  int64_t rows;
  int64_t columns;
  int64_t dst_row_step;
  int64_t dst_step;
  int64_t src_row_step;
  int64_t src_step;
  int64_t row_bytes;
};

/// A copy between two strided arrays, planned once and run many times. Strides count elements.
class StridedCopy {
 public:
  StridedCopy() = default;
  StridedCopy(const Shape& shape, const Dims& dst_strides, const Dims& src_strides, int element_size);

  void operator()(std::byte* dst, const std::byte* src) const {
    if (nest_.depth <= 2) {
      copy_plane_(plane_, dst, src);
    } else {
      copy_planes(dst, src);
    }
  }

  /// Whether the copy is one plane of contiguous rows, each too long to move through a few registers.
  bool has_long_rows() const {
    return nest_.depth == 2 && plane_.row_bytes > 128 && plane_.dst_step == plane_.src_step &&
           plane_.dst_step * plane_.columns == plane_.row_bytes;
  }
  /// The copy for `has_long_rows`, which calls `between(columns)` after each row.
  template <typename Between>
  void row_by_row(std::byte* dst, const std::byte* src, const Between& between) const {
    const CopyPlane plane = plane_;
    for (int64_t row = 0; row < plane.rows; ++row) {
      std::memmove(dst + row * plane.dst_row_step, src + row * plane.src_row_step, plane.row_bytes);
      between(plane.columns);
    }
  }

 private:
  static void copy_nothing(const CopyPlane& /*plane*/, std::byte* /*dst*/, const std::byte* /*src*/) {}
  void copy_planes(std::byte* dst, const std::byte* src) const;

  void (*copy_plane_)(const CopyPlane&, std::byte*, const std::byte*) = copy_nothing;
  CopyPlane plane_{};
  LoopNest<2> nest_;  // with strides in bytes
};

}  // namespace tilelab::internal
