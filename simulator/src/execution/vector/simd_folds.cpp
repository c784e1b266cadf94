// The vector unit's float reductions, compiled for each instruction set and chosen at run time.

// Leaves out the same targets as simd_maps.cpp, and AVX-512, whose pair of vectors is longer than `simd_run`.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// This inline function of Highway's depends on those targets. An unoptimised build would link another file's in its
// place, and then call a null routine.
#define GetIndex GetIndexOfFolds

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/vector/simd_folds.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cmath>

#include "execution/vector/loops-inl.hpp"
#include "execution/vector/routines.hpp"

namespace tilelab::internal::HWY_NAMESPACE {
namespace {

template <typename Operation, typename Format>
FoldRoutine fold_of(const FoldPlane& plane) {
  if (plane.terms >= simd_run && plane.term_step == Format::size) return fold_rows<Operation, Format>;
  const bool dense_results = plane.results >= simd_run && plane.a_step == Format::size && plane.dst_step == Fp32::size;
  return dense_results ? fold_columns<Operation, Format> : fold_singly<Operation, Format>;
}

FoldRoutine choose_fold(Opcode fold, DType dtype, const FoldPlane& plane) {
  return with_format(dtype, [&]<typename Format>(Format) {
    if (fold == Opcode::ADD) return fold_of<Add, Format>(plane);
    return fold == Opcode::MAXIMUM ? fold_of<Maximum, Format>(plane) : fold_of<Minimum, Format>(plane);
  });
}

}  // namespace
}  // namespace tilelab::internal::HWY_NAMESPACE

#if HWY_ONCE
namespace tilelab::internal {

HWY_EXPORT(choose_fold);

FoldRoutine float_fold(Opcode fold, DType dtype, const FoldPlane& plane) {
  return HWY_DYNAMIC_DISPATCH(choose_fold)(fold, dtype, plane);
}

}  // namespace tilelab::internal
#endif
