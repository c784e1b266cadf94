#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <tilelab/error.hpp>
#include <tilelab/internal/arithmetic.hpp>
#include <tilelab/scalar.hpp>
#include <tilelab/tensor.hpp>

#include "tensor_fill.hpp"

namespace tilelab {
namespace {

/// SplitMix64 read at any position, so that an element depends only on the seed and its index.
class RandomSequence {
 public:
  explicit RandomSequence(std::uint64_t seed) : start_(mixed(seed)) {}

  /// 32 random bits.
  int64_t operator[](int64_t index) const {
    return static_cast<int64_t>(mixed(start_ + static_cast<std::uint64_t>(index + 1) * 0x9E3779B97F4A7C15U) >> 32);
  }

 private:
  static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
  }

  std::uint64_t start_;
};

/// The tensor whose element at each row-major index is `formula(index)`: a float, or an integer for an integer dtype.
template <typename Formula>
Tensor tabulated(const TensorType& type, const Formula& formula) {
  std::vector<decltype(formula(0))> numbers;
  return internal::filled_from(type, [&](int64_t first, int64_t count, std::byte* stored) {
    numbers.resize(count);
    const Formula number_at = formula;  // a local copy, which the stores can't alias
    for (int64_t offset = 0; offset < count; ++offset) numbers[offset] = number_at(first + offset);
    narrow(type.dtype(), numbers, stored);
  });
}

Tensor uniform_floats(const TensorType& type, double low, double high, RandomSequence random) {
  const double step = std::ldexp(high - low, -32);
  return tabulated(type, [=](int64_t index) { return static_cast<float>(low + step * internal::real(random[index])); });
}

Tensor uniform_integers(const TensorType& type, int64_t low, int64_t high, RandomSequence random) {
  const auto choices = static_cast<std::uint64_t>(high - low + 1);
  return tabulated(type, [=](int64_t index) { return low + static_cast<int64_t>((choices * random[index]) >> 32); });
}

}  // namespace

Tensor Tensor::random(const TensorType& type, std::uint64_t seed) {
  const DType dtype = type.dtype();
  if (!is_float(dtype)) return uniform_integers(type, lowest(dtype), highest(dtype), RandomSequence(seed));
  const double below_one = to_number(Scalar(1).bits(dtype) - 1, dtype);
  return uniform_floats(type, -1, below_one, RandomSequence(seed));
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
  if (is_float(dtype)) return uniform_floats(type, first, last, RandomSequence(seed));
  return uniform_integers(type, static_cast<int64_t>(first), static_cast<int64_t>(last), RandomSequence(seed));
}

Tensor Tensor::arange(const TensorType& type) {
  if (is_float(type.dtype())) return tabulated(type, [](int64_t index) { return static_cast<float>(index); });
  return tabulated(type, [](int64_t index) { return index; });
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
