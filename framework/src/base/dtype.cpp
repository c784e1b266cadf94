#include <fmt/core.h>

#include <Eigen/Core>
#include <bit>
#include <limits>
#include <tilelab/dtype.hpp>
#include <tilelab/error.hpp>
#include <tilelab/internal/text.hpp>
#include <tilelab/internal/unaligned.hpp>

#include "branchless_half.hpp"

namespace tilelab {
namespace {

/// In the order of `DType`. The first spelling is the dtype's name.
constexpr std::array<std::array<std::string_view, 5>, all_dtypes.size()> dtype_spellings = {{
    {"fp32", "float32", "f32", "float", "single"},
    {"fp16", "float16", "f16", "half"},
    {"bf16", "bfloat16", "bfloat"},
    {"int8", "i8", "s8", "si8"},
    {"int16", "i16", "s16", "si16", "short"},
    {"int32", "i32", "s32", "si32", "int"},
    {"uint8", "u8", "ui8"},
    {"uint16", "u16", "ui16"},
    {"uint32", "u32", "ui32"},
}};

/// "torch.bfloat16", "DataType::DT_BF16" and "int8_t" give "bfloat16", "bf16" and "int8".
std::string_view bare_dtype_name(std::string_view name) {
  if (const std::size_t scope = name.find_last_of(".:"); scope != std::string_view::npos) name.remove_prefix(scope + 1);
  if (name.starts_with("dt_")) name.remove_prefix(3);
  if (name.ends_with("_t")) name.remove_suffix(2);
  return name;
}

/// Calls `visit` with a value of the C++ type that holds an element of `dtype`.
template <typename Visit>
auto with_integer_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::int8:
      return visit(std::int8_t{});
    case DType::int16:
      return visit(std::int16_t{});
    case DType::int32:
      return visit(std::int32_t{});
    case DType::uint8:
      return visit(std::uint8_t{});
    case DType::uint16:
      return visit(std::uint16_t{});
    case DType::uint32:
      return visit(std::uint32_t{});
    default:
      throw InternalError(fmt::format("{} is not an integer dtype", to_string(dtype)));
  }
}

template <typename Visit>
void with_float_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::fp32:
      return visit(float{});
    case DType::fp16:
      return visit(internal::BranchlessHalf{});
    case DType::bf16:
      return visit(Eigen::bfloat16{});
    default:
      throw InternalError(fmt::format("{} is not a float dtype", to_string(dtype)));
  }
}

/// Loops over plain integers vectorise, where those over Eigen's classes don't.
template <typename Element>
using PlainBits = std::conditional_t<std::is_class_v<Element>, std::uint16_t, Element>;

template <typename Element, typename Number>
void widen_elements(const std::byte* stored, std::span<Number> numbers) {
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const auto bits = internal::load_unaligned<PlainBits<Element>>(stored + index * sizeof(Element));
    if constexpr (std::is_same_v<Element, Eigen::bfloat16>) {
      numbers[index] = std::bit_cast<float>(Bits{bits} << 16);  // Eigen goes through memory, which doesn't vectorise
    } else {
      numbers[index] = static_cast<Number>(Eigen::numext::bit_cast<Element>(bits));
    }
  }
}

template <typename Element, typename Number>
void narrow_elements(std::span<const Number> numbers, std::byte* stored) {
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const auto bits = Eigen::numext::bit_cast<PlainBits<Element>>(static_cast<Element>(numbers[index]));
    internal::store_unaligned(stored + index * sizeof(Element), bits);
  }
}

template <typename Number>
double widened(Bits bits, DType dtype) {
  Number number{};
  widen(dtype, std::as_bytes(std::span(&bits, 1)).data(), std::span(&number, 1));
  return static_cast<double>(number);
}

}  // namespace

std::string_view to_string(DType dtype) { return dtype_spellings.at(static_cast<std::size_t>(dtype)).front(); }

DType parse_dtype(std::string_view text) {
  const std::string lowered = internal::lower_case(internal::trimmed(text));
  const std::string_view name = bare_dtype_name(lowered);
  std::vector<std::string> names;
  for (const DType dtype : all_dtypes) {
    for (const std::string_view spelling : dtype_spellings[static_cast<std::size_t>(dtype)]) {
      if (!name.empty() && name == spelling) return dtype;
    }
    names.emplace_back(to_string(dtype));
  }
  throw Error("", internal::unknown("dtype", text, names));
}

std::int64_t lowest(DType dtype) {
  return with_integer_type(dtype, []<typename Type>(Type) -> std::int64_t { return std::numeric_limits<Type>::min(); });
}

std::int64_t highest(DType dtype) {
  return with_integer_type(dtype, []<typename Type>(Type) -> std::int64_t { return std::numeric_limits<Type>::max(); });
}

double to_number(Bits bits, DType dtype) {
  return is_float(dtype) ? widened<float>(bits, dtype) : widened<std::int64_t>(bits, dtype);
}

void widen(DType dtype, const std::byte* stored, std::span<float> numbers) {
  with_float_type(dtype, [&]<typename Type>(Type) { widen_elements<Type>(stored, numbers); });
}

void widen(DType dtype, const std::byte* stored, std::span<std::int64_t> numbers) {
  with_integer_type(dtype, [&]<typename Type>(Type) { widen_elements<Type>(stored, numbers); });
}

void narrow(DType dtype, std::span<const float> numbers, std::byte* stored) {
  with_float_type(dtype, [&]<typename Type>(Type) { narrow_elements<Type>(numbers, stored); });
}

void narrow(DType dtype, std::span<const std::int64_t> numbers, std::byte* stored) {
  with_integer_type(dtype, [&]<typename Type>(Type) { narrow_elements<Type>(numbers, stored); });
}

}  // namespace tilelab
