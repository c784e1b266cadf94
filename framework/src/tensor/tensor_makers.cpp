// Seeded random tensors, and other made-up data.
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <tilelab/error.hpp>
#include <tilelab/scalar.hpp>
#include <tilelab/tensor.hpp>

#include "tensor/tensor_fill.hpp"

namespace tilelab {
namespace {

/// SplitMix64 can be read at any position, so an element depends only on the seed and its index.
std::uint64_t split_mix(std::uint64_t state, std::uint64_t position) {
  std::uint64_t bits = state + (position + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

/// Each element is `formula` of 32 random bits: a float, or an integer for an integer dtype.
template <typename Formula>
Tensor drawn(const TensorType& type, std::uint64_t seed, const Formula& formula) {
  const std::uint64_t state = split_mix(seed, 0);
  std::vector<std::uint32_t> words;
  std::vector<decltype(formula(0))> numbers;
  return internal::filled_from(type, [&](int64_t first, int64_t count, std::byte* stored) {
    // Each draw serves two elements.
    words.resize(count + 2);
    for (int64_t draw = 0; draw <= count / 2; ++draw) {
      const std::uint64_t bits = split_mix(state, first / 2 + draw);
      std::memcpy(&words[2 * draw], &bits, sizeof bits);
    }
    numbers.resize(count);
    std::transform(words.begin() + first % 2, words.begin() + first % 2 + count, numbers.begin(), formula);
    narrow(type.dtype(), numbers, stored);
  });
}

Tensor uniform_floats(const TensorType& type, double low, double high, std::uint64_t seed) {
  const double step = std::ldexp(high - low, -31);
  // Signed integers convert to doubles in one instruction.
  return drawn(type, seed, [=](std::uint32_t bits) {
    return static_cast<float>(low + step * static_cast<std::int32_t>(bits >> 1));
  });
}

Tensor uniform_integers(const TensorType& type, int64_t low, int64_t high, std::uint64_t seed) {
  // The span times a fraction of 32 bits, in two halves so that nothing overflows.
  const std::uint64_t span = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  return drawn(type, seed, [=](std::uint32_t bits) {
    return static_cast<int64_t>(static_cast<std::uint64_t>(low) + (span >> 32) * bits +
                                ((static_cast<std::uint32_t>(span) + std::uint64_t{1}) * bits >> 32));
  });
}

template <typename Number>
Tensor counting(const TensorType& type) {
  std::vector<Number> numbers;
  return internal::filled_from(type, [&](int64_t first, int64_t count, std::byte* stored) {
    numbers.resize(count);
    for (int64_t offset = 0; offset < count; ++offset) numbers[offset] = static_cast<Number>(first + offset);
    narrow(type.dtype(), numbers, stored);
  });
}

}  // namespace

Tensor Tensor::random(const TensorType& type, std::uint64_t seed) {
  const DType dtype = type.dtype();
  if (!is_float(dtype)) return uniform_integers(type, lowest(dtype), highest(dtype), seed);
  const double below_one = to_number(Scalar(1).bits(dtype) - 1, dtype);
  return uniform_floats(type, -1, below_one, seed);
}

Tensor Tensor::uniform(const TensorType& type, double low, double high, std::uint64_t seed) {
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    throw Error("", fmt::format("{} to {} is not a range. Give two finite numbers, the lower one first.", low, high));
  }
  const DType dtype = type.dtype();
  const double first = is_float(dtype) ? low : std::ceil(low);
  const double last = is_float(dtype) ? high : std::floor(high);
  if (first > last) {
    throw Error("", fmt::format("no whole number lies from {} to {}, and {} holds no others. Widen the range.", low,
                                high, to_string(dtype)));
  }
  for (const double bound : {first, last}) Scalar(bound).bits(dtype);  // throws if the dtype can't hold it
  if (is_float(dtype)) return uniform_floats(type, first, last, seed);
  return uniform_integers(type, static_cast<int64_t>(first), static_cast<int64_t>(last), seed);
}

Tensor Tensor::arange(const TensorType& type) {
  return is_float(type.dtype()) ? counting<float>(type) : counting<int64_t>(type);
}

Tensor Tensor::from_values(const TensorType& type, const std::vector<double>& values) {
  if (std::ssize(values) != volume(type.shape())) {
    throw Error("", fmt::format("{} needs {} values, but {} were given.", to_string(type), volume(type.shape()),
                                values.size()));
  }
  const int size = size_of(type.dtype());
  return internal::filled_from(type, [&](int64_t first, int64_t count, std::byte* stored) {
    for (int64_t offset = 0; offset < count; ++offset) {
      const Bits element = Scalar(values[first + offset]).bits(type.dtype());
      std::memcpy(stored + offset * size, &element, size);
    }
  });
}

}  // namespace tilelab
