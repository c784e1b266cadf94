// The choices that change a kernel's cycles but not its result.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tilelab {

inline constexpr int max_buffers = 4;
inline constexpr int max_l1_depth = 4096;

/// How to run a kernel. Whatever is left out is chosen by `lower`. A schedule changes cycles, never elements.
struct Schedule {
  /// Of the result, or of the input in a reduction. It is aligned to the last axes, and clamped to them.
  /// That of a product is [m, n, k].
  std::vector<std::int64_t> tile{};
  std::optional<int> cores{};
  /// Copies of each buffer that a transfer uses: 2 lets the next tile load while this one is worked on.
  std::optional<int> buffers{};
  std::optional<bool> fuse{};
  /// Of a product: how many steps of k one load into L1 holds.
  std::optional<int> l1_depth{};

  /// This schedule, with what it leaves out taken from `base`.
  Schedule over(const Schedule& base) const;

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

}  // namespace tilelab
