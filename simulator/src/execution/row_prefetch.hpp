// Hides the host's cache misses on narrow tiles.
#pragma once

#include "tensor/storage.hpp"

namespace tilelab::internal {

/// Asks the host's cache for the box under a small one, which a later tile is likely to use. The host's own prefetcher
/// follows long rows, but not a few bytes from each of many.
class RowPrefetch {
 public:
  RowPrefetch() = default;
  RowPrefetch(const Storage& storage, const Box& box) {
    // For larger boxes it measured slower: so many requests at once hold up the copy itself.
    constexpr int64_t most_rows = 32;
    const int rows = box.rank() - 2;
    if (rows < 0 || box.shape[rows + 1] == storage.strides()[rows]) return;
    const int64_t row_bytes = box.shape[rows + 1] * storage.element_size();
    pitch_ = storage.strides()[rows] * storage.element_size();
    rows_ = row_bytes <= host_line && box.shape[rows] <= most_rows ? box.shape[rows] : 0;
  }

  void fetch(const std::byte* box) const {
    for (int64_t row = rows_; row < 2 * rows_; ++row) __builtin_prefetch(box + row * pitch_, 0, 2);
  }

 private:
  static constexpr int64_t host_line = 64;

  int64_t rows_ = 0;
  int64_t pitch_ = 0;
};

}  // namespace tilelab::internal
