// The innermost loops of the vector unit. Their steps count bytes. Each lookup returns null for an opcode or a dtype
// that is not of its kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

/// The shortest dense run that the SIMD folds take, and the number of partial results that a row is folded into. The
/// constant is independent of the host's vector width, and so is the order of a sum.
inline constexpr int64_t simd_run = 16;
/// Two of the widest vectors of fp32.
inline constexpr int64_t shortest_map = 32;

/// Dense rows of at least `shortest_map` elements.
struct MapRows {
  int64_t rows = 1;
  int64_t columns = 0;
  int64_t dst_row_step = 0;
  int64_t a_row_step = 0;
  int64_t b_row_step = 0;
};

/// What the `b` of a binary routine points to.
enum class SecondOperand : std::uint8_t {
  dense,        ///< rows like those of `a`
  one_per_row,  ///< one element for each row
  number,       ///< one `Bits`, in the arithmetic dtype
};

using MapRoutine = void (*)(const MapRows& rows, std::byte* dst, const std::byte* a, const std::byte* b);

MapRoutine float_map(Opcode opcode, DType dtype, SecondOperand second);
MapRoutine integer_map(Opcode opcode, DType dtype, SecondOperand second);
/// Between two float dtypes.
MapRoutine float_cast(DType from, DType to);
/// Between an integer dtype and either another one or fp32.
MapRoutine integer_cast(DType from, DType to, bool saturate);

/// `results` elements of `dst`, each folded from `terms` elements of `a`.
struct FoldPlane {
  int64_t results = 1;
  int64_t dst_step = 0;
  int64_t a_step = 0;
  int64_t terms = 1;
  int64_t term_step = 0;
};

/// With `resume`, the fold goes on from the values in `dst`.
using FoldRoutine = void (*)(const FoldPlane& plane, std::byte* dst, const std::byte* a, bool resume);

/// `fold` joins two terms. The routine suits planes with the counts and steps of `plane` only.
FoldRoutine float_fold(Opcode fold, DType dtype, const FoldPlane& plane);
FoldRoutine integer_fold(Opcode fold, DType dtype);

}  // namespace tilelab::internal
