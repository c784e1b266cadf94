// Hides the host's cache misses on tiles that cut rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "tensor/storage.hpp"

namespace tilelab::internal {

inline constexpr int64_t host_line = 64;

/// Asks the host's L2 for the band of whole rows under the one that tiles are in. It takes a few lines at a time, as
/// many requests at once hold up the copies themselves.
class BandPrefetch {
 public:
  void aim(const std::byte* box, int64_t band_bytes) {
    end_ = reinterpret_cast<std::uintptr_t>(box) + 2 * band_bytes;
    const std::uintptr_t band = end_ - band_bytes;
    if (next_ < band || next_ > end_ + host_line) next_ = band;
  }

  /// Keeps pace with `bytes` copied, given that each tile is copied two or three times.
  void step(int64_t bytes) {
    const std::uintptr_t stop = std::min(end_, next_ + bytes / 2);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the tensor, where no pointer may
    for (; next_ < stop; next_ += host_line) __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
  }

 private:
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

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
    // Two bands of both tensors must stay in the L2.
    constexpr int64_t largest_band = 64 << 10;
    if (row_bytes > 2 * host_line && box.shape[rows] * pitch_ <= largest_band) band_bytes_ = box.shape[rows] * pitch_;
  }

  void fetch(const std::byte* box, BandPrefetch& band) const {
    if (band_bytes_ > 0) band.aim(box, band_bytes_);
    for (int64_t row = rows_; row < 2 * rows_; ++row) __builtin_prefetch(box + row * pitch_, 0, 2);
  }

 private:
  int64_t band_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t pitch_ = 0;
};

}  // namespace tilelab::internal
