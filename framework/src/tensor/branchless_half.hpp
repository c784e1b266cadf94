// fp16 conversions that vectorise.
#pragma once

#include <bit>
#include <cstdint>

namespace tilelab::internal {

/// An fp16 number. It converts as `Eigen::half` does, but without the branches that keep a loop from vectorising.
class BranchlessHalf {
 public:
  BranchlessHalf() = default;

  explicit BranchlessHalf(float number) {
    const auto bits = std::bit_cast<std::uint32_t>(number);
    const auto magnitude = static_cast<std::int32_t>(bits & 0x7FFFFFFFU);
    // The ulp of 0.5 is that of a subnormal, so this addition does the rounding.
    const auto subnormal =
        std::bit_cast<std::int32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<std::int32_t>(0.5F);
    const std::int32_t is_odd = (magnitude >> extra_bits) & 1;
    const std::int32_t normal = (magnitude - bias_gap + (1 << (extra_bits - 1)) - 1 + is_odd) >> extra_bits;
    std::int32_t half = select(normal < least_normal, subnormal, select(normal < infinity, normal, infinity));
    half = select(magnitude > float_infinity, quiet_nan, half);
    bits_ = static_cast<std::uint16_t>(half | (bits >> 16 & sign));
  }

  explicit operator float() const {
    const std::int32_t magnitude = bits_ & ~sign;
    const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    const std::int32_t normal =
        ((magnitude << extra_bits) + bias_gap) | select(magnitude < infinity, 0, float_infinity);
    return std::bit_cast<float>(select(magnitude < least_normal, subnormal, normal) | (bits_ & sign) << 16);
  }

 private:
  /// What fp32 has more: fraction bits, and exponent bias.
  static constexpr int extra_bits = 13;
  static constexpr std::int32_t bias_gap = (127 - 15) << 23;
  static constexpr std::int32_t float_infinity = 0x7F800000;
  static constexpr std::int32_t sign = 0x8000;
  static constexpr std::int32_t least_normal = 0x0400;
  static constexpr std::int32_t infinity = 0x7C00;
  static constexpr std::int32_t quiet_nan = 0x7E00;

  static std::int32_t select(bool condition, std::int32_t yes, std::int32_t no) {
    const std::int32_t mask = -static_cast<std::int32_t>(condition);
    return (yes & mask) | (no & ~mask);
  }

  std::uint16_t bits_;
};

}  // namespace tilelab::internal
