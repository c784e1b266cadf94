// The vector unit's integer routines: plain loops, which the compiler vectorizes for the baseline instruction set.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#include "execution/vector/routines.hpp"
#include "support/unaligned.hpp"
#include "tensor/dtypes.hpp"

namespace tilelab::internal {
namespace integer_routines {
namespace {

template <typename T>
T load(const std::byte* row, int64_t index = 0) {
  return load_unaligned<T>(row + index * int64_t{sizeof(T)});
}

template <typename T>
void store(T value, std::byte* row, int64_t index = 0) {
  store_unaligned(row + index * int64_t{sizeof(T)}, value);
}

template <typename Operation>
struct Wrapping {
  template <typename T, typename... Rest>
  T operator()(T a, Rest... rest) const {
    using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    return static_cast<T>(Operation{}(static_cast<Word>(a), static_cast<Word>(rest)...));
  }
};

using Negate = Wrapping<std::negate<>>;
using Add = Wrapping<std::plus<>>;

struct Absolute {
  template <typename T>
  T operator()(T a) const {
    return a > 0 || std::is_unsigned_v<T> ? a : Negate{}(a);
  }
};

struct Relu {
  template <typename T>
  T operator()(T a) const {
    return std::max(a, T{0});
  }
};

struct Maximum {
  template <typename T>
  T operator()(T a, T b) const {
    return std::max(a, b);
  }
};

struct Minimum {
  template <typename T>
  T operator()(T a, T b) const {
    return std::min(a, b);
  }
};

template <typename To>
struct Convert {
  template <typename From>
  To operator()(From a) const {
    return static_cast<To>(a);
  }
};

template <typename To>
struct Saturate {
  using Limits = std::numeric_limits<To>;

  To operator()(float a) const {
    // A limit of int64 rounds up as a double, so the comparison must settle it, not a clamp.
    if (static_cast<double>(a) >= static_cast<double>(Limits::max())) return Limits::max();
    return static_cast<To>(std::isnan(a) ? 0 : std::max<double>(a, static_cast<double>(Limits::min())));
  }
  template <std::integral From>
  To operator()(From a) const {
    return static_cast<To>(std::clamp<int64_t>(a, Limits::min(), Limits::max()));
  }
};

template <typename T, typename Operation>
void map_unary(const MapRows& shape, std::byte* dst, const std::byte* a, const std::byte* /*b*/) {
  const auto [rows, columns, dst_row_step, a_row_step, b_row_step] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      store(Operation{}(load<T>(a + row * a_row_step, column)), dst + row * dst_row_step, column);
    }
  }
}

template <typename T, typename Operation, bool DenseB>
void map_binary(const MapRows& shape, std::byte* dst, const std::byte* a, const std::byte* b) {
  const auto [rows, columns, dst_row_step, a_row_step, b_row_step] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    // This also reads a number, whose low bytes come first.
    const T repeated = load<T>(b + row * b_row_step);
    for (int64_t column = 0; column < columns; ++column) {
      const T right = DenseB ? load<T>(b + row * b_row_step, column) : repeated;
      store(Operation{}(load<T>(a + row * a_row_step, column), right), dst + row * dst_row_step, column);
    }
  }
}

template <typename T, typename Operation>
void fold_plane(const FoldPlane& shape, std::byte* dst, const std::byte* a, bool resume) {
  const auto [results, dst_step, a_step, terms, term_step] = shape;
  for (int64_t result = 0; result < results; ++result) {
    const std::byte* start = a + result * a_step;
    std::byte* target = dst + result * dst_step;
    T total = load<T>(start);
    if (term_step == sizeof(T)) {
      for (int64_t term = 1; term < terms; ++term) total = Operation{}(total, load<T>(start, term));
    } else {
      for (int64_t term = 1; term < terms; ++term) total = Operation{}(total, load<T>(start + term * term_step));
    }
    store(resume ? Operation{}(load<T>(target), total) : total, target);
  }
}

template <typename T, typename Operation>
MapRoutine binary(SecondOperand second) {
  return second == SecondOperand::dense ? map_binary<T, Operation, true> : map_binary<T, Operation, false>;
}

// Wrapping arithmetic gives the same bits with or without a sign, so both kinds of dtype share the unsigned routine.
template <typename T>
MapRoutine choose_map(Opcode opcode, SecondOperand second) {
  using Unsigned = std::make_unsigned_t<T>;
  switch (opcode) {
    case Opcode::NEG:
      return map_unary<Unsigned, Negate>;
    case Opcode::ABS:
      return map_unary<T, Absolute>;
    case Opcode::RELU:
      return map_unary<T, Relu>;
    case Opcode::ADD:
      return binary<Unsigned, Add>(second);
    case Opcode::SUB:
      return binary<Unsigned, Wrapping<std::minus<>>>(second);
    case Opcode::MUL:
      return binary<Unsigned, Wrapping<std::multiplies<>>>(second);
    case Opcode::MAXIMUM:
      return binary<T, Maximum>(second);
    case Opcode::MINIMUM:
      return binary<T, Minimum>(second);
    default:
      return nullptr;
  }
}

template <typename From>
MapRoutine choose_cast(DType to, bool saturate) {
  if (to == DType::fp32) return map_unary<From, Convert<float>>;
  if (saturate)
    return with_integer_type(to, []<typename To>(To) -> MapRoutine { return map_unary<From, Saturate<To>>; });
  return with_integer_type(
      to, []<typename To>(To) -> MapRoutine { return map_unary<From, Convert<std::make_unsigned_t<To>>>; });
}

MapRoutine choose_saturation(DType to) {
  return with_integer_type(to, []<typename To>(To) -> MapRoutine { return map_unary<float, Saturate<To>>; });
}

template <typename T>
FoldRoutine choose_fold(Opcode fold) {
  if (fold == Opcode::ADD) return fold_plane<std::make_unsigned_t<T>, Add>;
  return fold == Opcode::MAXIMUM ? fold_plane<T, Maximum> : fold_plane<T, Minimum>;
}

}  // namespace
}  // namespace integer_routines

MapRoutine integer_map(Opcode opcode, DType dtype, SecondOperand second) {
  return with_integer_type(dtype, [&]<typename T>(T) { return integer_routines::choose_map<T>(opcode, second); });
}

MapRoutine integer_cast(DType from, DType to, bool saturate) {
  if (from == DType::fp32) return integer_routines::choose_saturation(to);
  return with_integer_type(from,
                           [&]<typename From>(From) { return integer_routines::choose_cast<From>(to, saturate); });
}

FoldRoutine integer_fold(Opcode fold, DType dtype) {
  return with_integer_type(dtype, [&]<typename T>(T) { return integer_routines::choose_fold<T>(fold); });
}

}  // namespace tilelab::internal
