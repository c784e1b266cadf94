// The choices that change a kernel's cycles, but not what it computes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tilelab {

inline constexpr int max_buffers = 4;
inline constexpr int max_l1_depth = 4096;

/// How to run a kernel. Whatever is left out is chosen by `lower`. A schedule changes no element, except through the
/// order in which a float sum is rounded.
struct Schedule {
  /// The shape of a tile of the result, or of the input in a reduction. The entries are aligned to the last axes, and
  /// clamped to their lengths. A product's tile is [m, n, k].
  std::vector<std::int64_t> tile{};
  std::optional<int> cores{};
  /// Copies of each buffer that a transfer uses: 2 lets the next tile load while this one is worked on.
  std::optional<int> buffers{};
  std::optional<bool> fuse{};
  /// For a product: how many steps of k one load into L1 holds.
  std::optional<int> l1_depth{};

  /// This schedule, with what it leaves out taken from `base`.
  Schedule over(const Schedule& base) const;

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

}  // namespace tilelab
