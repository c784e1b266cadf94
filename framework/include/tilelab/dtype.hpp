#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tilelab {

enum class DType : std::uint8_t { fp32, fp16, bf16, int8, int16, int32, uint8, uint16, uint32 };

inline constexpr std::array all_dtypes = {DType::fp32,  DType::fp16,  DType::bf16,   DType::int8,  DType::int16,
                                          DType::int32, DType::uint8, DType::uint16, DType::uint32};

/// One element as it is stored, in the low bits.
using Bits = std::uint32_t;

constexpr bool is_float(DType dtype) { return dtype <= DType::bf16; }

/// Bytes per element.
constexpr int size_of(DType dtype) {
  constexpr std::array sizes = {4, 2, 2, 1, 2, 4, 1, 2, 4};
  return sizes[static_cast<std::size_t>(dtype)];
}

std::string_view to_string(DType dtype);
/// Reads "bf16", "bfloat16", "DT_BF16", "torch.bfloat16" and the like, in any letter case.
DType parse_dtype(std::string_view text);

/// The limits of an integer dtype.
std::int64_t lowest(DType dtype);
std::int64_t highest(DType dtype);

/// The exact value of an element.
double to_number(Bits bits, DType dtype);

/// Plain conversions between stored elements and numbers, for references. `stored` has one element per number.
/// Narrowing to a float dtype rounds to nearest even; narrowing to an integer dtype wraps.
void widen(DType dtype, const std::byte* stored, std::span<float> numbers);
void widen(DType dtype, const std::byte* stored, std::span<std::int64_t> numbers);
void narrow(DType dtype, std::span<const float> numbers, std::byte* stored);
void narrow(DType dtype, std::span<const std::int64_t> numbers, std::byte* stored);

}  // namespace tilelab
