// Names of dtypes, and conversions between stored elements and numbers.
#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <limits>
#include <tilelab/dtype.hpp>
#include <tilelab/error.hpp>

#include "support/text.hpp"
#include "support/unaligned.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab {
namespace {

using internal::with_integer_type;

/// "torch.bfloat16", "DataType::DT_BF16" and "int8_t" give "bfloat16", "bf16" and "int8".
std::string_view bare_dtype_name(std::string_view name) {
  if (const std::size_t scope = name.find_last_of(".:"); scope != std::string_view::npos) name.remove_prefix(scope + 1);
  if (name.starts_with("dt_")) name.remove_prefix(3);
  if (name.ends_with("_t")) name.remove_suffix(2);
  return name;
}

template <typename Visit>
void with_float_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::fp32:
      return visit(float{});
    case DType::fp16:
      return visit(Eigen::half{});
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
      numbers[index] =
          std::bit_cast<float>(std::uint32_t{bits} << 16);  // Eigen goes through memory, which doesn't vectorise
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

std::string_view to_string(DType dtype) { return internal::dtype_info(dtype).name; }

DType parse_dtype(std::string_view text) {
  const std::string lowered = internal::lower_case(internal::trimmed(text));
  const std::string_view name = bare_dtype_name(lowered);
  std::vector<std::string> names;
  for (const DType dtype : all_dtypes) {
    if (name == to_string(dtype) ||
        std::ranges::count(internal::split(internal::dtype_info(dtype).aliases, " "), name) > 0)
      return dtype;
    names.emplace_back(to_string(dtype));
  }
  throw Error("", internal::unknown("dtype", text, names));
}

std::int64_t lowest(DType dtype) {
  return with_integer_type(dtype, []<typename Type>(Type) -> std::int64_t { return std::numeric_limits<Type>::min(); });
}

std::int64_t highest(DType dtype) {
  if (dtype == DType::boolean) return 1;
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
  if (dtype == DType::boolean) {
    std::ranges::transform(numbers, stored, [](std::int64_t number) { return static_cast<std::byte>(number & 1); });
    return;
  }
  with_integer_type(dtype, [&]<typename Type>(Type) { narrow_elements<Type>(numbers, stored); });
}

}  // namespace tilelab
