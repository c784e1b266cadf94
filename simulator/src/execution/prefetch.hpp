// Hides the host's cache misses on global memory, by asking for what later tiles will move while this one runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tensor/storage.hpp"

namespace tilelab::internal {

inline constexpr int64_t host_line = 64;

/// What to ask for when a transfer moves its box. Tiles go along the rows and then down, so the plan is the band of
/// whole rows under the box, in each of the box's planes. Where rows are very long, the plan is the bytes that follow
/// each row.
struct PrefetchPlan {
  PrefetchPlan() = default;
  PrefetchPlan(const Storage& storage, const Box& box, int64_t tensor_bytes);

  /// Where each band starts, in bytes from the box.
  std::vector<int64_t> bands;
  int64_t band_bytes = 0;
  /// Boxes whose starts are less than `reach` bytes apart have the same bands.
  int64_t reach = 0;
};

/// Works through the bands of one tensor a few lines at a time, since many requests at once stall the host.
class BandPrefetch {
 public:
  void aim(const std::byte* box, const PrefetchPlan& plan) {
    const auto address = reinterpret_cast<std::uintptr_t>(box);
    if (address - box_ < static_cast<std::uintptr_t>(plan.reach)) return;
    box_ = address;
    bands_.assign(plan.bands.rbegin(), plan.bands.rend());
    band_bytes_ = plan.band_bytes;
    next_ = end_ = 0;
  }

  /// Asks for about `bytes` more bytes.
  void step(int64_t bytes) {
    while (bytes > 0) {
      if (next_ >= end_) {
        if (bands_.empty()) return;
        next_ = box_ + bands_.back();
        end_ = next_ + band_bytes_;
        bands_.pop_back();
      }
      const std::uintptr_t stop = std::min(end_, next_ + bytes);
      bytes -= static_cast<int64_t>(stop - next_);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past the tensor, where no pointer may
      for (; next_ < stop; next_ += host_line) __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
    }
  }

 private:
  std::uintptr_t box_ = 0;
  /// The bands that are left, with the next one last.
  std::vector<int64_t> bands_;
  int64_t band_bytes_ = 0;
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
};

/// Spreads the requests of one tile's transfers evenly over the tile's work.
class PacedPrefetch {
 public:
  void clear() {
    streams_.clear();
    work_ = 0;
  }
  void add_transfer(BandPrefetch& bands, int64_t box_bytes) { streams_.push_back({&bands, box_bytes}); }
  /// Each tile will call `step` with `elements` more elements in all.
  void add_work(int64_t elements) { work_ += elements; }
  /// Call after the last `add_transfer` and `add_work`.
  void settle() {
    // A little ahead of the work, so that the bands are done when the next tiles begin.
    for (Stream& stream : streams_) stream.rate = stream.bytes * (9 * rate_unit / 8) / std::max<int64_t>(1, work_);
  }

  void step(int64_t elements) {
    // A step takes as long as a short row does, so several rows share a step.
    constexpr int64_t least_work = 512;
    if ((unpaced_ += elements) < least_work) return;
    for (const Stream& stream : streams_) stream.bands->step(unpaced_ * stream.rate / rate_unit);
    unpaced_ = 0;
  }

 private:
  static constexpr int64_t rate_unit = 256;

  struct Stream {
    BandPrefetch* bands;
    int64_t bytes;
    /// Bytes for each `rate_unit` elements of work.
    int64_t rate = 0;
  };
  std::vector<Stream> streams_;
  int64_t work_ = 0;
  int64_t unpaced_ = 0;
};

}  // namespace tilelab::internal
