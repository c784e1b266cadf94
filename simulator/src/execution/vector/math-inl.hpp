// The vector unit's operations on fp32 lanes. No result differs between hosts.
#if defined(TILELAB_VECTOR_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILELAB_VECTOR_MATH_INL
#undef TILELAB_VECTOR_MATH_INL
#else
#define TILELAB_VECTOR_MATH_INL
#endif

#include "execution/vector/formats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilelab::internal::HWY_NAMESPACE {

struct Add {
  static constexpr std::uint32_t identity = 0;

  template <typename V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Subtract {
  static HWY_INLINE Floats apply(Floats a, Floats b) { return hn::Sub(a, b); }
};

struct Multiply {
  static HWY_INLINE Floats apply(Floats a, Floats b) { return hn::Mul(a, b); }
};

struct Divide {
  static HWY_INLINE Floats apply(Floats a, Floats b) { return hn::Div(a, b); }
};

// Highway's Max and Min leave NaN and the sign of zero to the host.
struct Maximum {
  static constexpr std::uint32_t identity = sign_bit | infinity_bits;

  template <typename V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  }
};

struct Minimum {
  static constexpr std::uint32_t identity = infinity_bits;

  template <typename V>
  static HWY_INLINE V apply(V a, V b) {
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  }
};

// A unary operation is `exact` if its result always fits the dtype of its operand.

struct Keep {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return a; }
};

struct Negate {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::Xor(a, from_bits(FloatTag(), sign_bit)); }
};

struct Absolute {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::And(a, from_bits(FloatTag(), ~sign_bit)); }
};

struct Relu {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::IfThenZeroElse(hn::Le(a, hn::Zero(FloatTag())), a); }
};

// Highway's scalar roundings can give a zero the wrong sign.
struct RoundDown {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::CopySign(hn::Floor(a), a); }
};

struct RoundUp {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::CopySign(hn::Ceil(a), a); }
};

struct RoundToEven {
  static constexpr bool exact = true;
  static HWY_INLINE Floats apply(Floats a) { return hn::CopySign(hn::Round(a), a); }
};

struct SquareRoot {
  static constexpr bool exact = false;
  static HWY_INLINE Floats apply(Floats a) { return hn::Sqrt(a); }
};

struct Reciprocal {
  static constexpr bool exact = false;
  static HWY_INLINE Floats apply(Floats a) { return hn::Div(hn::Set(FloatTag(), 1.0F), a); }
};

struct ReciprocalRoot {
  static constexpr bool exact = false;
  static HWY_INLINE Floats apply(Floats a) { return Reciprocal::apply(hn::Sqrt(a)); }
};

/// Lane by lane, in doubles: few kernels spend their time here.
struct Logarithm {
  static constexpr bool exact = false;
  static HWY_INLINE Floats apply(Floats a) {
    std::array<float, lanes> numbers;
    hn::StoreU(a, FloatTag(), numbers.data());
    for (float& number : numbers) number = static_cast<float>(std::log(static_cast<double>(number)));
    return hn::LoadU(FloatTag(), numbers.data());
  }
};

template <typename Operation, typename... Pairs>
HWY_INLINE Pair apply_to_pairs(Pairs... operands) {
  if constexpr (requires { Operation::apply_to_both(operands...); }) {
    return Operation::apply_to_both(operands...);
  } else {
    return {Operation::apply(operands.first...), Operation::apply(operands.second...)};
  }
}

}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
