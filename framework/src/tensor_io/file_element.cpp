// Converts the numbers of a file to a dtype.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <tilelab/scalar.hpp>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/unaligned.hpp"
#include "tensor/dtypes.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab::internal {
namespace {

template <typename Stored>
void decode_as(const std::byte* from, std::span<double> numbers) {
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    numbers[index] = static_cast<double>(load_unaligned<Stored>(from + index * sizeof(Stored)));
  }
}

template <typename Number>
void decode_dtype(DType dtype, const std::byte* from, std::span<double> numbers) {
  std::vector<Number> wide(numbers.size());
  widen(dtype, from, std::span(wide));
  std::copy(wide.begin(), wide.end(), numbers.begin());
}

/// A double holds every number exactly, except integers that only int64 holds, which never come this way.
void decode(FileElement element, const std::byte* from, std::span<double> numbers) {
  for (const DType dtype : all_dtypes) {
    if (FileElement::of(dtype) != element) continue;
    return is_float(dtype) ? decode_dtype<float>(dtype, from, numbers) : decode_dtype<int64_t>(dtype, from, numbers);
  }
  switch (element.kind) {
    case FileElement::Kind::boolean:
      std::transform(from, from + numbers.size(), numbers.begin(), [](std::byte flag) { return flag != std::byte{0}; });
      return;
    case FileElement::Kind::signed_integer:
      return decode_as<int64_t>(from, numbers);
    case FileElement::Kind::unsigned_integer:
      return decode_as<std::uint64_t>(from, numbers);
    default:
      return decode_as<double>(from, numbers);
  }
}

void store_exactly(const std::vector<double>& numbers, DType dtype, std::byte* stored) {
  const double low = real(lowest(dtype));
  const double high = real(highest(dtype));
  std::vector<int64_t> integers(numbers.size());
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const double number = numbers[index];
    if (number >= low && number <= high && number < 0x1p63) integers[index] = static_cast<int64_t>(number);
    if (real(integers[index]) != number) Scalar(number).wide_bits(dtype);  // throws, with the dtype's range
  }
  narrow(dtype, integers, stored);
}

}  // namespace

FileElement FileElement::of(DType dtype) {
  if (dtype == DType::boolean) return {Kind::boolean, 1};
  if (is_float(dtype)) return {dtype == DType::bf16 ? Kind::brain_float : Kind::ieee_float, size_of(dtype)};
  return {lowest(dtype) < 0 ? Kind::signed_integer : Kind::unsigned_integer, size_of(dtype)};
}

int64_t convert_elements(FileElement element, std::span<const std::byte> from, DType dtype, std::byte* stored) {
  if (element == FileElement::of(dtype)) {
    std::memcpy(stored, from.data(), from.size());
    return 0;
  }
  if (dtype == DType::int64 && element == FileElement{FileElement::Kind::unsigned_integer, 8}) {
    for (std::size_t at = 0; at < from.size(); at += 8) {
      const auto number = load_unaligned<std::uint64_t>(&from[at]);
      if (!std::in_range<int64_t>(number)) Scalar(static_cast<double>(number)).wide_bits(dtype);  // throws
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
  narrow(dtype, rounded, stored);
  widen(dtype, stored, std::span(rounded));
  const auto is_infinite = [](double number) { return std::isinf(number); };
  return std::ranges::count_if(rounded, is_infinite) - std::ranges::count_if(numbers, is_infinite);
}

}  // namespace tilelab::internal
