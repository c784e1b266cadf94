// The innermost loops of `MMAD`, compiled for each instruction set and chosen at run time.

// simd_maps.cpp says why these targets are left out.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include "execution/cube/simd_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "execution/cube/simd_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <tilelab/cube.hpp>

HWY_BEFORE_NAMESPACE();
namespace tilelab::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// This many independent sums keep the host's multipliers busy, and still fit its registers.
constexpr int64_t rows_at_once = 8;

/// Integers wrap, so they are added without a sign.
template <typename Number>
HWY_INLINE void add_rows(const PackedProduct& product, Number* sums, const Number* a, const Number* b) {
  const hn::CappedTag<Number, fractal_rows> tag;
  std::array<hn::Vec<decltype(tag)>, rows_at_once> totals;
  totals.fill(hn::Zero(tag));
  for (int64_t term = 0; term < product.depth; ++term) {
    const auto right = hn::LoadU(tag, b + term * fractal_rows);
#pragma GCC unroll 8
    for (int64_t row = 0; row < rows_at_once; ++row) {
      const auto left = hn::Set(tag, a[row * product.a_pitch + term]);
      if constexpr (std::is_integral_v<Number>) {
        totals[row] = hn::Add(hn::Mul(left, right), totals[row]);
      } else {
        totals[row] = hn::MulAdd(left, right, totals[row]);
      }
    }
  }
#pragma GCC unroll 8
  for (int64_t row = 0; row < rows_at_once; ++row) {
    Number* const place = sums + row * product.sum_strides[1];
    hn::StoreU(hn::Add(hn::LoadU(tag, place), totals[row]), tag, place);
  }
}

template <typename Number>
void add_panels(const PackedProduct& product, std::byte* sums, const std::byte* a, const std::byte* b) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(hn::CappedTag<Number, fractal_rows>()));
  const auto [down, within, across] = product.sum_strides;
  for (int64_t column = 0; column < product.columns; column += lanes) {
    const int64_t panel = column / fractal_rows;
    for (int64_t row = 0; row < product.rows; row += rows_at_once) {
      const int64_t place = row / fractal_rows * down + row % fractal_rows * within + panel * across;
      add_rows(product, reinterpret_cast<Number*>(sums) + place + column % fractal_rows,
               reinterpret_cast<const Number*>(a) + row * product.a_pitch,
               reinterpret_cast<const Number*>(b) + panel * product.b_rows * fractal_rows + column % fractal_rows);
    }
  }
}

void add_in_dtype(const PackedProduct& product, DType dtype, std::byte* sums, const std::byte* a, const std::byte* b) {
  (is_float(dtype) ? add_panels<float> : add_panels<std::uint32_t>)(product, sums, a, b);
}

}  // namespace
}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilelab::internal {

HWY_EXPORT(add_in_dtype);

void add_product(const PackedProduct& product, DType dtype, std::byte* sums, const std::byte* a, const std::byte* b) {
  HWY_DYNAMIC_DISPATCH(add_in_dtype)(product, dtype, sums, a, b);
}

}  // namespace tilelab::internal
#endif
