// The element types, and plain conversions between stored elements and numbers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tilelab {

enum class DType : std::uint8_t { fp32, fp16, bf16, int8, int16, int32, uint8, uint16, uint32, int64, boolean };

/// One element as it is stored, in the low bits.
using Bits = std::uint64_t;
using WideBits = Bits;

namespace internal {

enum class NumberKind : std::uint8_t { floating, signed_integer, unsigned_integer, boolean };

struct DTypeInfo {
  std::string_view name;
  int size;
  NumberKind kind;
  /// The dtype's names in other frameworks, separated by spaces.
  std::string_view aliases;
};

/// In the order of `DType`. The table is in this header only so that `is_float` and `size_of` are constant expressions.
inline constexpr auto dtype_table = std::to_array<DTypeInfo>({
    {"fp32", 4, NumberKind::floating, "float32 f32 float single"},
    {"fp16", 2, NumberKind::floating, "float16 f16 half"},
    {"bf16", 2, NumberKind::floating, "bfloat16 bfloat"},
    {"int8", 1, NumberKind::signed_integer, "i8 s8 si8"},
    {"int16", 2, NumberKind::signed_integer, "i16 s16 si16 short"},
    {"int32", 4, NumberKind::signed_integer, "i32 s32 si32 int"},
    {"uint8", 1, NumberKind::unsigned_integer, "u8 ui8"},
    {"uint16", 2, NumberKind::unsigned_integer, "u16 ui16"},
    {"uint32", 4, NumberKind::unsigned_integer, "u32 ui32"},
    {"int64", 8, NumberKind::signed_integer, "i64 s64 si64 long"},
    {"bool", 1, NumberKind::boolean, "boolean bool_ i1"},
});

constexpr const DTypeInfo& dtype_info(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }

}  // namespace internal

constexpr bool is_float(DType dtype) { return internal::dtype_info(dtype).kind == internal::NumberKind::floating; }

/// `boolean` is only moved, cast, compared and selected.
constexpr bool has_arithmetic(DType dtype) { return dtype != DType::boolean; }

inline constexpr auto all_dtypes = [] {
  std::array<DType, internal::dtype_table.size()> dtypes{};
  for (std::size_t index = 0; index < dtypes.size(); ++index) dtypes[index] = static_cast<DType>(index);
  return dtypes;
}();

/// Bytes per element.
constexpr int size_of(DType dtype) { return internal::dtype_info(dtype).size; }

std::string_view to_string(DType dtype);
/// Reads "bf16", "bfloat16", "DT_BF16", "torch.bfloat16" and the like, in any letter case.
DType parse_dtype(std::string_view text);

/// The limits of an integer dtype.
std::int64_t lowest(DType dtype);
std::int64_t highest(DType dtype);

/// The value of an element. Exact, except for an `int64` beyond 2^53.
double to_number(Bits bits, DType dtype);

/// Plain conversions between stored elements and numbers, for references. `stored` has one element per number.
/// Narrowing to a float dtype rounds to nearest even; narrowing to an integer dtype wraps.
void widen(DType dtype, const std::byte* stored, std::span<float> numbers);
void widen(DType dtype, const std::byte* stored, std::span<std::int64_t> numbers);
void narrow(DType dtype, std::span<const float> numbers, std::byte* stored);
void narrow(DType dtype, std::span<const std::int64_t> numbers, std::byte* stored);

}  // namespace tilelab
