// Converts the numbers of a file to a dtype.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <tilelab/scalar.hpp>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/unaligned.hpp"
#include "tensor/dtypes.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab::internal {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "a long double must hold any number of a file");

/// Of the two neighbours of an inexact number, takes the one whose last bit is set. Rounding the result to nearest, in
/// a format at least two bits shorter, gives what rounding `number` would.
template <typename Narrow, typename Wide>
Narrow rounded_to_odd(Wide number) {
  using Word = std::conditional_t<sizeof(Narrow) == 4, std::uint32_t, std::uint64_t>;
  const auto nearest = static_cast<Narrow>(number);
  if (nearest == number || std::isnan(number)) return nearest;
  const Word toward_zero = std::bit_cast<Word>(nearest) - (std::abs(nearest) > std::abs(number) ? 1 : 0);
  return std::bit_cast<Narrow>(toward_zero | 1U);
}

template <typename Number>
void decode_dtype(DType dtype, const std::byte* from, std::span<double> numbers) {
  std::vector<Number> wide(numbers.size());
  widen(dtype, from, std::span(wide));
  std::copy(wide.begin(), wide.end(), numbers.begin());
}

/// Exact, except for integers past 2^53, which are rounded to odd.
void decode(FileElement element, const std::byte* from, std::span<double> numbers) {
  for (const DType dtype : all_dtypes) {
    if (dtype == DType::int64 || dtype == DType::boolean || FileElement::of(dtype) != element) continue;
    return is_float(dtype) ? decode_dtype<float>(dtype, from, numbers) : decode_dtype<int64_t>(dtype, from, numbers);
  }
  for (std::size_t index = 0; index < numbers.size(); ++index)
    numbers[index] = rounded_to_odd<double>(element.number(from + index * element.size));
}

void store_exactly(const std::vector<double>& numbers, DType dtype, std::byte* stored) {
  const double low = real(lowest(dtype));
  const double high = real(highest(dtype));
  std::vector<int64_t> integers(numbers.size());
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const double number = numbers[index];
    if (number >= low && number <= high && number < 0x1p63) integers[index] = static_cast<int64_t>(number);
    if (real(integers[index]) != number) Scalar(number).bits(dtype);  // throws, with the dtype's range
  }
  narrow(dtype, integers, stored);
}

}  // namespace

FileElement FileElement::of(DType dtype) {
  if (dtype == DType::boolean) return {Kind::boolean, 1};
  if (is_float(dtype)) return {dtype == DType::bf16 ? Kind::brain_float : Kind::ieee_float, size_of(dtype)};
  return {lowest(dtype) < 0 ? Kind::signed_integer : Kind::unsigned_integer, size_of(dtype)};
}

long double FileElement::number(const std::byte* stored) const {
  if (kind == Kind::boolean) return *stored != std::byte{0} ? 1 : 0;
  if (size == 8 && kind == Kind::signed_integer) return load_unaligned<int64_t>(stored);
  if (size == 8 && kind == Kind::unsigned_integer) return load_unaligned<std::uint64_t>(stored);
  if (size == 8) return load_unaligned<double>(stored);
  Bits bits = 0;
  std::memcpy(&bits, stored, size);
  return to_number(bits, *std::ranges::find(all_dtypes, *this, of));
}

int64_t convert_elements(FileElement element, std::span<const std::byte> from, DType dtype, std::byte* stored) {
  if (dtype == DType::boolean && element == FileElement::of(dtype)) {
    std::ranges::transform(from, stored, [](std::byte flag) { return static_cast<std::byte>(flag != std::byte{0}); });
    return 0;
  }
  if (element == FileElement::of(dtype)) {
    std::memcpy(stored, from.data(), from.size());
    return 0;
  }
  if (dtype == DType::int64 && element == FileElement{FileElement::Kind::unsigned_integer, 8}) {
    for (std::size_t at = 0; at < from.size(); at += 8) {
      const auto number = load_unaligned<std::uint64_t>(&from[at]);
      if (!std::in_range<int64_t>(number)) Scalar(static_cast<double>(number)).bits(dtype);  // throws
    }
    return convert_elements(FileElement::of(dtype), from, dtype, stored);
  }
  std::vector<double> numbers(from.size() / element.size);
  decode(element, from.data(), numbers);
  if (!is_float(dtype)) {
    store_exactly(numbers, dtype, stored);
    return 0;
  }
  std::vector<float> rounded(numbers.begin(), numbers.end());
  if (dtype != DType::fp32) std::ranges::transform(numbers, rounded.begin(), rounded_to_odd<float, double>);
  narrow(dtype, rounded, stored);
  widen(dtype, stored, std::span(rounded));
  const auto is_infinite = [](double number) { return std::isinf(number); };
  return std::ranges::count_if(rounded, is_infinite) - std::ranges::count_if(numbers, is_infinite);
}

}  // namespace tilelab::internal
