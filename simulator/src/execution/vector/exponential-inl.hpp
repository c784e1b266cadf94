// The vector unit's exponential, which is rounded correctly and so is the same on every host.
#if defined(TILELAB_VECTOR_EXPONENTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILELAB_VECTOR_EXPONENTIAL_INL
#undef TILELAB_VECTOR_EXPONENTIAL_INL
#else
#define TILELAB_VECTOR_EXPONENTIAL_INL
#endif

#include <bit>
#include <numbers>

#include "execution/vector/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilelab::internal::HWY_NAMESPACE {

/// Works in doubles, closely enough to round to the same fp32 as `std::exp` of a double does, for every fp32.
/// That holds whether or not the host fuses `MulAdd`.
class ExponentialInDoubles {
 public:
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
    // Adding `shifter` rounds to an integer, and leaves the exponent field of 2^k in the lowest bits.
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

#if HWY_NATIVE_FMA && (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3)

/// Gives the bits of `ExponentialInDoubles`, twice as fast. Works in pairs of floats, and falls back to doubles for the
/// few vectors in which its error could decide a rounding. With n lanes, exp(x) = 2^(k / n) exp(r), where r is at most
/// ln 2 / 2n in size.
class Exponential {
 public:
  static constexpr bool exact = false;

  /// Each step waits for the one before, so two vectors go side by side.
  static HWY_INLINE Pair apply_to_both(Pair a) {
    // Adding `shifter` rounds to an integer, and leaves k in the lowest bits.
    const Pair shifter = all(0x1.8p23);
    const Pair shifted = mul_add(a, all(1 / step), shifter);
    const Pair k = apply_to_pairs<Subtract>(shifted, shifter);
    const Pair power = look_up(tables.powers, shifted);
    const Pair r_high = mul_add(k, all(-step), a);  // exact
    const Pair r_low = mul_add(k, all(static_cast<float>(step) - step), look_up(tables.remainders, shifted));
    const Pair r = apply_to_pairs<Add>(r_high, r_low);
    // The result is power * (1 + r_high + rest), which is kept as high + low.
    const Pair high = mul_add(power, r_high, power);
    const Pair lost = mul_add(power, r_high, apply_to_pairs<Subtract>(power, high));
    const Pair square = apply_to_pairs<Multiply>(r, r);
    const Pair terms = mul_add(square, mul_add(r, all(1.0 / 120), all(1.0 / 24)), mul_add(r, all(1.0 / 6), all(0.5)));
    const Pair rest = mul_add(square, terms, r_low);
    const Pair above = apply_to_pairs<Add>(high, mul_add(power, rest, lost));
    const Pair below = apply_to_pairs<Add>(high, mul_add(power, rest, mul_add(power, all(-2 * error), lost)));
    const auto is_sure =
        hn::And(is_settled(a.first, above.first, below.first), is_settled(a.second, above.second, below.second));
    if (HWY_UNLIKELY(!hn::AllTrue(FloatTag(), is_sure))) return apply_to_pairs<ExponentialInDoubles>(a);
    return apply_to_pairs<ZeroIfTiny>(a, apply_to_pairs<Scale>(above, shifted));
  }

 private:
  static constexpr double gives_normal = 87;
  static constexpr double gives_zero = -104;
  static constexpr double step = std::numbers::ln2 / lanes;
  /// The error bound, relative to the result. The test AllExponentialsAreRoundedCorrectly shows that the bound holds.
  static constexpr double error = 0x1p-26 / (lanes * lanes);

  using Table = std::array<float, lanes>;
  struct Tables {
    /// 2^(j / n), rounded.
    Table powers;
    /// The share that the rounding lost, plus `error`, so that the sum errs upwards.
    Table remainders;
  };
  static constexpr Tables tables = [] {
    Tables made{{}, {}};
    for (int entry = 0; entry < lanes; ++entry) {
      double power = 1;
      for (int degree = 20; degree > 0; --degree) power = 1 + power * entry * step / degree;
      made.powers[entry] = static_cast<float>(power);
      made.remainders[entry] = static_cast<float>(power / made.powers[entry] - 1 + error);
    }
    return made;
  }();

  struct MultiplyAdd {
    static HWY_INLINE Floats apply(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
  };
  /// Half of a masked row is -inf, which must not take the slow way.
  struct ZeroIfTiny {
    static HWY_INLINE Floats apply(Floats x, Floats value) {
      return hn::IfThenZeroElse(hn::Le(x, all(gives_zero).first), value);
    }
  };
  /// Multiplies by 2 to the whole part of k / n.
  struct Scale {
    static HWY_INLINE Floats apply(Floats value, Floats shifted) {
      const Words whole = hn::ShiftRight<std::countr_zero(unsigned{lanes})>(bits_of(shifted));
      return floats_of(hn::Add(bits_of(value), hn::ShiftLeft<23>(whole)));
    }
  };

  static HWY_INLINE Pair all(double value) {
    return {hn::Set(FloatTag(), static_cast<float>(value)), hn::Set(FloatTag(), static_cast<float>(value))};
  }
  static HWY_INLINE Pair mul_add(Pair a, Pair b, Pair c) { return apply_to_pairs<MultiplyAdd>(a, b, c); }
  static HWY_INLINE Pair look_up(const Table& table, Pair shifted) {
    const auto entry = [&](Floats k) HWY_ATTR {
      const auto index = hn::IndicesFromVec(FloatTag(), hn::And(bits_of(k), words(lanes - 1)));
      return hn::TableLookupLanes(hn::LoadU(FloatTag(), table.data()), index);
    };
    return {entry(shifted.first), entry(shifted.second)};
  }
  static HWY_INLINE hn::Mask<FloatTag> is_settled(Floats x, Floats above, Floats below) {
    const auto is_normal = hn::Le(hn::Abs(x), all(gives_normal).first);
    return hn::Or(hn::And(is_normal, hn::Eq(above, below)), hn::Le(x, all(gives_zero).first));
  }
};

#else

struct Exponential : ExponentialInDoubles {
  static constexpr bool exact = false;
};

#endif

}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
