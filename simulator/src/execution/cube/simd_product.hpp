// The innermost loops of `MMAD`.
#pragma once

#include <array>
#include <cstddef>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>

namespace tilelab::internal {

/// `a` is row-major, and padded to whole fractals. `b` lies in panels of 16 columns, each `b_rows` long.
struct PackedProduct {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  int64_t a_pitch = 0;
  int64_t b_rows = 0;
  /// The sums' strides in elements: from fractal to fractal down, from row to row within a fractal, and from fractal to
  /// fractal across.
  std::array<int64_t, 3> sum_strides{};
};

/// Adds a times b to the sums. All three are fp32, or all are int32. Each element's terms are added in order, so the
/// result doesn't depend on the host's vector width, as that of a BLAS would.
void add_product(const PackedProduct& product, DType dtype, std::byte* sums, const std::byte* a, const std::byte* b);

}  // namespace tilelab::internal
