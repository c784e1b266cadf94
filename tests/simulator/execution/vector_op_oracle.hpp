// The vector unit's rules for one element at a time, and random operands to try them on.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <tilelab/micro_op.hpp>
#include <vector>

namespace tilelab::internal::vector_op_test {

using Random = std::mt19937;

inline float as_float(Bits bits, DType dtype) { return static_cast<float>(to_number(bits, dtype)); }
inline int64_t as_integer(Bits bits, DType dtype) { return static_cast<int64_t>(to_number(bits, dtype)); }

inline Bits wrapped(std::uint64_t value, DType dtype) {
  return static_cast<Bits>(value & ((1ULL << (8 * size_of(dtype))) - 1));
}

inline Bits rounded(float value, DType dtype) {
  if (std::isnan(value)) return std::array<Bits, 3>{0x7FC00000, 0x7E00, 0x7FC0}[static_cast<int>(dtype)];
  Bits bits = 0;
  narrow(dtype, std::span<const float>(&value, 1), reinterpret_cast<std::byte*>(&bits));
  return bits;
}

inline float float_result(Opcode opcode, float a, float b) {
  switch (opcode) {
    case Opcode::NEG:
      return -a;
    case Opcode::ABS:
      return std::fabs(a);
    case Opcode::RELU:
      return a > 0 || std::isnan(a) ? a : 0.0F;
    case Opcode::EXP:
      return static_cast<float>(std::exp(static_cast<double>(a)));
    case Opcode::SQRT:
      return std::sqrt(a);
    case Opcode::LOG:
      return static_cast<float>(std::log(static_cast<double>(a)));
    case Opcode::RSQRT:
      return 1 / std::sqrt(a);
    case Opcode::RECIPROCAL:
      return 1 / a;
    case Opcode::FLOOR:
      return std::floor(a);
    case Opcode::CEIL:
      return std::ceil(a);
    case Opcode::ROUND:
      return std::rint(a);
    case Opcode::ADD:
      return a + b;
    case Opcode::SUB:
      return a - b;
    case Opcode::MUL:
      return a * b;
    case Opcode::DIV:
      return a / b;
    case Opcode::MAXIMUM:
      return a > b || std::isnan(a) ? a : b;
    default:
      return a < b || std::isnan(a) ? a : b;
  }
}

inline std::uint64_t integer_result(Opcode opcode, int64_t a, int64_t b) {
  switch (opcode) {
    case Opcode::NEG:
      return -a;
    case Opcode::ABS:
      return std::abs(a);
    case Opcode::RELU:
      return std::max<int64_t>(a, 0);
    case Opcode::ADD:
      return a + b;
    case Opcode::SUB:
      return a - b;
    case Opcode::MUL:
      return static_cast<std::uint64_t>(a) * b;
    case Opcode::MAXIMUM:
      return std::max(a, b);
    default:
      return std::min(a, b);
  }
}

inline Bits arithmetic(Opcode opcode, DType dtype, Bits a, DType a_dtype, Bits b, DType b_dtype) {
  if (is_float(dtype)) return rounded(float_result(opcode, as_float(a, a_dtype), as_float(b, b_dtype)), dtype);
  return wrapped(integer_result(opcode, as_integer(a, a_dtype), as_integer(b, b_dtype)), dtype);
}

template <typename Number>
bool comparison(Opcode opcode, Number a, Number b) {
  switch (opcode) {
    case Opcode::EQUAL:
      return a == b;
    case Opcode::NOT_EQUAL:
      return a != b;
    case Opcode::LESS:
      return a < b;
    case Opcode::LESS_EQUAL:
      return a <= b;
    case Opcode::GREATER:
      return a > b;
    default:
      return a >= b;
  }
}

inline Bits cast(Bits bits, DType from, DType to) {
  if (is_float(to)) return rounded(as_float(bits, from), to);
  if (!is_float(from)) return wrapped(as_integer(bits, from), to);
  const double value = to_number(bits, from);
  if (std::isnan(value)) return 0;
  return wrapped(
      static_cast<int64_t>(std::clamp(value, static_cast<double>(lowest(to)), static_cast<double>(highest(to)))), to);
}

/// Any bits, ordinary numbers and special values in about equal parts.
inline Bits any_element(DType dtype, Random& random) {
  constexpr std::array<std::uint32_t, 19> specials = {0,          0x80000000, 0x7F800000, 0xFF800000, 0x7FC00000,
                                                      0x7F7FFFFF, 1,          0x3F808000, 0x3F818000, 0x477FE000,
                                                      0x477FF000, 0x33000000, 0x33000001, 0x387FE000, 0x4F000000,
                                                      0xCF000000, 0x4F800000, 0x42B17217, 0x42B17218};
  const auto kind = random() % 3;
  if (kind == 0) return wrapped(random(), dtype);
  if (!is_float(dtype)) return wrapped((kind == 1 ? 0 : highest(dtype)) + random() % 5 - 2, dtype);
  if (kind == 1) return rounded(std::uniform_real_distribution<float>(-120, 120)(random), dtype);
  return rounded(std::bit_cast<float>(specials[random() % specials.size()]), dtype);
}

/// The same for every dtype. Many an `int64` differs from another in one half only, and in less than a double shows.
inline Bits any_wide_element(DType dtype, Random& random) {
  if (dtype == DType::boolean) return random() % 2;
  if (dtype != DType::int64) return any_element(dtype, random);
  const Bits low = any_element(DType::int32, random);
  return any_element(DType::int32, random) << 32U | low;
}

/// Sums of these are exact in any order.
inline Bits small_integer(DType dtype, Random& random) {
  return cast(static_cast<Bits>(random() % 200 - 100), DType::int32, dtype);
}

/// A view in a buffer that starts and ends with it, so that a sanitizer sees any stray access.
struct Array {
  Array(DType dtype, const Shape& shape, const Dims& strides) : view{0, dtype, 0, shape, strides} {
    int64_t elements = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      elements += std::abs(strides[axis]) * (shape[axis] - 1);
      view.offset -= std::min<int64_t>(strides[axis], 0) * (shape[axis] - 1);
    }
    bytes.resize(elements * size_of(dtype), std::byte{0xA5});
  }
  Array(DType dtype, const Shape& shape) : Array(dtype, shape, dense_strides(shape)) {}

  std::byte* origin() { return bytes.data() + view.offset * size_of(view.dtype); }

  Bits get(const Dims& index) const {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[view.offset_of(index) * size_of(view.dtype)], size_of(view.dtype));
    return bits;
  }

  template <typename Element>
  Array& fill(const Element& element) {
    for_each_index(view.shape, [&](const Dims& index) {
      const Bits bits = element(index);
      std::memcpy(&bytes[view.offset_of(index) * size_of(view.dtype)], &bits, size_of(view.dtype));
    });
    return *this;
  }

  View view;
  std::vector<std::byte> bytes;
};

enum class Role : std::uint8_t { source, destination };

/// Mostly dense, with some axes gapped, reversed, transposed or (in a source) repeated.
inline Array any_array(DType dtype, const Shape& shape, Role role, Random& random) {
  std::vector<int> axes(shape.rank());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (random() % 8 == 0) std::ranges::shuffle(axes, random);
  Dims strides = shape;
  int64_t stride = 1;
  for (const int axis : axes) {
    const auto twist = random() % 12;
    if (twist < 2) ++stride;
    strides[axis] = twist == 2 ? -stride : stride;
    if (twist == 3 && role == Role::source) strides[axis] = 0;
    stride *= shape[axis];
  }
  return Array(dtype, shape, strides).fill([&](const Dims&) { return any_wide_element(dtype, random); });
}

}  // namespace tilelab::internal::vector_op_test
