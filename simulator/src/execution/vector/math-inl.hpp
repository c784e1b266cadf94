// The vector unit's operations on fp32 lanes. No result differs between hosts.
#if defined(TILELAB_VECTOR_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILELAB_VECTOR_MATH_INL
#undef TILELAB_VECTOR_MATH_INL
#else
#define TILELAB_VECTOR_MATH_INL
#endif

#include <numbers>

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

/// Works in doubles, closely enough to round to the same fp32 as `std::exp` of a double does, for every fp32.
/// That holds whether or not the host fuses `MulAdd`.
class Exponential {
 public:
  static constexpr bool exact = false;

  static HWY_INLINE Floats apply(Floats a) {
    const FloatTag tag;
    const Floats last_finite = hn::Set(tag, 0x1.62E42Ep6F);
    const Floats gives_zero = hn::Set(tag, -110.0F);
    const Floats result = within_range(hn::Min(hn::Max(a, gives_zero), last_finite));
    // The product keeps a NaN, and overflows for the rest.
    return hn::IfThenElse(hn::Le(a, last_finite), result, hn::Mul(a, hn::Set(tag, 0x1p127F)));
  }

 private:
  using DoubleTag = hn::CappedTag<double, shortest_map / 4>;
  using Doubles = hn::Vec<DoubleTag>;

  static HWY_INLINE Doubles all(double value) { return hn::Set(DoubleTag(), value); }

  static HWY_INLINE Floats within_range(Floats a) {
    const hn::Rebind<float, DoubleTag> part;
#if HWY_TARGET == HWY_SCALAR
    return hn::DemoteTo(part, of_doubles(hn::PromoteTo(DoubleTag(), a)));
#else
    const Doubles lower = of_doubles(hn::PromoteTo(DoubleTag(), hn::LowerHalf(part, a)));
    const Doubles upper = of_doubles(hn::PromoteTo(DoubleTag(), hn::UpperHalf(part, a)));
    return hn::Combine(FloatTag(), hn::DemoteTo(part, upper), hn::DemoteTo(part, lower));
#endif
  }

  /// exp(x) = 2^k exp(r), where r = x - k ln 2 is at most ln 2 / 2 in size.
  static HWY_INLINE Doubles of_doubles(Doubles x) {
    // Adding this rounds to an integer, and leaves the exponent field of 2^k in the lowest bits.
    const Doubles shifter = all(0x1.8p52 + 1023);
    const Doubles shifted = hn::MulAdd(x, all(std::numbers::log2e), shifter);
    const Doubles k = hn::Sub(shifted, shifter);
    // ln 2 in two parts, of which the first is short enough for an exact product.
    const Doubles r = hn::NegMulAdd(k, all(0x1.A39EF35793C76p-33), hn::NegMulAdd(k, all(0x1.62E42FEEp-1), x));
    const auto exponent = hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<DoubleTag>(), shifted));
    const Doubles power = hn::BitCast(DoubleTag(), exponent);
    const Doubles square = hn::Mul(r, r);
    const Doubles minus_one = hn::MulAdd(square, taylor_from<2>(r, square, 2), r);
    return hn::MulAdd(minus_one, power, power);
  }

  /// The Taylor terms of degree `Degree` to 13, divided by r^Degree. Taking two at a time halves the chain of waits.
  template <int Degree>
  static HWY_INLINE Doubles taylor_from(Doubles r, Doubles square, double factorial) {
    const double next_factorial = factorial * (Degree + 1);
    const Doubles two_terms = hn::MulAdd(r, all(1 / next_factorial), all(1 / factorial));
    if constexpr (Degree == 12) {
      return two_terms;
    } else {
      return hn::MulAdd(square, taylor_from<Degree + 2>(r, square, next_factorial * (Degree + 2)), two_terms);
    }
  }
};

template <typename Operation, typename... Pairs>
HWY_INLINE Pair apply_to_pairs(Pairs... operands) {
  return {Operation::apply(operands.first...), Operation::apply(operands.second...)};
}

}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
