// How the float dtypes widen to fp32 lanes, and round back to nearest even.
// Highway includes this once for each instruction set, hence the guard that toggles.
#if defined(TILELAB_VECTOR_FORMATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILELAB_VECTOR_FORMATS_INL
#undef TILELAB_VECTOR_FORMATS_INL
#else
#define TILELAB_VECTOR_FORMATS_INL
#endif

#include <hwy/highway.h>

#include "execution/vector/routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilelab::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, shortest_map / 2>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using SingleTag = hn::CappedTag<float, 1>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;

inline constexpr int64_t lanes = hn::MaxLanes(FloatTag());
inline constexpr int64_t pair_lanes = 2 * lanes;
inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t infinity_bits = 0x7F800000;
inline constexpr std::uint32_t quiet_nan_bits = 0x7FC00000;

/// What the routines work on at a time.
struct Pair {
  Floats first;
  Floats second;
};

template <typename D>
HWY_INLINE hn::Vec<D> from_bits(D tag, std::uint32_t bits) {
  return hn::BitCast(tag, hn::Set(hn::RebindToUnsigned<D>(), bits));
}

template <typename V>
HWY_INLINE V with_canonical_nan(V values) {
  return hn::IfThenElse(hn::IsNaN(values), from_bits(hn::DFromV<V>(), quiet_nan_bits), values);
}

HWY_INLINE Words words(std::uint32_t bits) { return hn::Set(WordTag(), bits); }
HWY_INLINE Words bits_of(Floats values) { return hn::BitCast(WordTag(), values); }
HWY_INLINE Floats floats_of(Words bits) { return hn::BitCast(FloatTag(), bits); }

/// Adds a bias, so that dropping the result's low bits rounds to nearest even.
template <int Dropped>
HWY_INLINE Words plus_rounding(Words bits) {
  const Words odd = hn::And(hn::ShiftRight<Dropped>(bits), words(1));
  return hn::Add(hn::Add(bits, words((1U << (Dropped - 1)) - 1)), odd);
}

template <int Dropped>
HWY_INLINE Words shift_right_rounding(Words bits) {
  return hn::ShiftRight<Dropped>(plus_rounding<Dropped>(bits));
}

template <typename D>
HWY_INLINE auto load_halfwords(D /*tag*/, const std::byte* from) {
  const auto halfwords = hn::LoadU(hn::Rebind<std::uint16_t, D>(), reinterpret_cast<const std::uint16_t*>(from));
  return hn::PromoteTo(hn::RebindToUnsigned<D>(), halfwords);
}

HWY_INLINE void store_halfwords(Words values, std::byte* to) {
  const hn::Rebind<std::uint16_t, FloatTag> tag;
  const auto halfwords = hn::DemoteTo(tag, hn::BitCast(hn::RebindToSigned<FloatTag>(), values));
  hn::StoreU(halfwords, tag, reinterpret_cast<std::uint16_t*>(to));
}

struct Fp32 {
  static constexpr int64_t size = 4;

  template <typename D>
  static HWY_INLINE hn::Vec<D> load(D tag, const std::byte* from) {
    return hn::LoadU(tag, reinterpret_cast<const float*>(from));
  }

  template <typename V>
  static HWY_INLINE void store(V values, std::byte* to) {
    hn::StoreU(with_canonical_nan(values), hn::DFromV<V>(), reinterpret_cast<float*>(to));
  }
};

struct Bf16 {
  static constexpr int64_t size = 2;

  template <typename D>
  static HWY_INLINE hn::Vec<D> load(D tag, const std::byte* from) {
    return hn::BitCast(tag, hn::ShiftLeft<16>(load_halfwords(tag, from)));
  }

  static HWY_INLINE void store(Floats values, std::byte* to) {
    store_halfwords(shift_right_rounding<16>(bits_of(with_canonical_nan(values))), to);
  }
};

#if (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) && !defined(HWY_DISABLE_F16C)

struct Fp16 {
  static constexpr int64_t size = 2;

  template <typename D>
  static HWY_INLINE hn::Vec<D> load(D tag, const std::byte* from) {
    const hn::Rebind<hwy::float16_t, D> stored;
    return hn::PromoteTo(tag, hn::LoadU(stored, reinterpret_cast<const hwy::float16_t*>(from)));
  }

  static HWY_INLINE void store(Floats values, std::byte* to) {
    const hn::Rebind<hwy::float16_t, FloatTag> stored;
    hn::StoreU(hn::DemoteTo(stored, with_canonical_nan(values)), stored, reinterpret_cast<hwy::float16_t*>(to));
  }
};

#else

// Highway's own emulation truncates, and knows no infinity.
struct Fp16 {
  static constexpr int64_t size = 2;
  static constexpr int dropped_bits = 13;

  template <typename D>
  static HWY_INLINE hn::Vec<D> load(D tag, const std::byte* from) {
    const auto bits = load_halfwords(tag, from);
    const auto sign = hn::And(hn::BitCast(tag, hn::ShiftLeft<16>(bits)), from_bits(tag, sign_bit));
    const auto fields = hn::BitCast(tag, hn::ShiftRight<17 - dropped_bits>(hn::ShiftLeft<17>(bits)));
    // The product moves the exponent to fp32's bias, and normalizes a subnormal.
    const auto magnitude = hn::Mul(fields, hn::Set(tag, 0x1p112F));
    const auto special = hn::IfThenElseZero(hn::Ge(magnitude, hn::Set(tag, 0x1p16F)), from_bits(tag, infinity_bits));
    return hn::Or(hn::Or(sign, magnitude), special);
  }

  static HWY_INLINE void store(Floats values, std::byte* to) {
    const FloatTag tag;
    const Words sign = hn::And(bits_of(values), words(sign_bit));
    // The limit has the fields of fp16's infinity.
    const Floats magnitude = hn::Min(floats_of(hn::Xor(bits_of(values), sign)), hn::Set(tag, 0x1p16F));
    const Words rebiased = hn::Sub(bits_of(magnitude), words(112U << 23U));
    const Words normal = shift_right_rounding<dropped_bits>(rebiased);
    // The last place of 0.5 is fp16's smallest subnormal, so the addition does the rounding.
    const Floats half = hn::Set(tag, 0.5F);
    const Words subnormal = hn::Sub(bits_of(hn::Add(magnitude, half)), bits_of(half));
    const auto is_subnormal = hn::RebindMask(WordTag(), hn::Lt(magnitude, hn::Set(tag, 0x1p-14F)));
    const Words number = hn::Or(hn::ShiftRight<16>(sign), hn::IfThenElse(is_subnormal, subnormal, normal));
    store_halfwords(hn::IfThenElse(hn::RebindMask(WordTag(), hn::IsNaN(values)), words(0x7E00), number), to);
  }
};

#endif

/// Returns `choose(Format{})`, with the format of `dtype`.
template <typename Choose>
auto with_format(DType dtype, const Choose& choose) -> decltype(choose(Fp32{})) {
  switch (dtype) {
    case DType::fp32:
      return choose(Fp32{});
    case DType::fp16:
      return choose(Fp16{});
    case DType::bf16:
      return choose(Bf16{});
    default:
      return nullptr;
  }
}

/// A pair that holds the lower and the upper half of its elements.
template <typename ElementFormat>
struct Halves {
  using Format = ElementFormat;
  static constexpr bool interleaved = false;

  static HWY_INLINE Pair load(const std::byte* from) {
    return {Format::load(FloatTag(), from), Format::load(FloatTag(), from + lanes * Format::size)};
  }

  template <bool Exact>
  static HWY_INLINE void store(Pair values, std::byte* to) {
    Format::store(values.first, to);
    Format::store(values.second, to + lanes * Format::size);
  }
};

/// The quickest pair for work in which the order of the lanes is free.
template <typename Format>
struct AnyOrder : Halves<Format> {};

#if HWY_TARGET != HWY_SCALAR

/// One shuffle narrows both halves.
template <>
template <bool Exact>
HWY_INLINE void Halves<Bf16>::store(Pair values, std::byte* to) {
  const hn::Repartition<std::uint16_t, FloatTag> tag;
  const auto rounded = [&](Floats half)
                           HWY_ATTR { return hn::BitCast(tag, plus_rounding<16>(bits_of(with_canonical_nan(half)))); };
  hn::StoreU(hn::ConcatOdd(tag, rounded(values.second), rounded(values.first)), tag,
             reinterpret_cast<std::uint16_t*>(to));
}

/// Holds the even and the odd elements, which takes no shuffle and lets both round at once.
template <>
struct AnyOrder<Bf16> {
  using Format = Bf16;
  static constexpr bool interleaved = true;

  static HWY_INLINE Pair load(const std::byte* from) {
    const hn::Repartition<std::uint16_t, FloatTag> tag;
    const Words both = hn::BitCast(WordTag(), hn::LoadU(tag, reinterpret_cast<const std::uint16_t*>(from)));
    return {floats_of(hn::ShiftLeft<16>(both)), floats_of(hn::And(both, words(0xFFFF0000)))};
  }

  /// `Exact` promises that nothing needs rounding. A NaN must show in its upper half, as a quiet NaN or a bf16 NaN
  /// does.
  template <bool Exact>
  static HWY_INLINE void store(Pair values, std::byte* to) {
    const hn::Repartition<std::uint16_t, FloatTag> tag;
    const hn::RebindToSigned<decltype(tag)> signed_tag;
    const Words even = bits_of(values.first);
    const Words odd = bits_of(values.second);
    const auto upper = hn::OddEven(hn::BitCast(tag, odd), hn::BitCast(tag, hn::ShiftRight<16>(even)));
    const auto lower = hn::OddEven(hn::BitCast(tag, hn::ShiftLeft<16>(odd)), hn::BitCast(tag, even));
    // The top bit of the lower half rounds up, but a tie below an even upper half loses it.
    const auto carry = hn::ShiftRight<15>(hn::SaturatedSub(lower, hn::AndNot(upper, hn::Set(tag, 1))));
    const auto magnitude = hn::BitCast(signed_tag, hn::And(upper, hn::Set(tag, 0x7FFF)));
    const auto is_nan = hn::RebindMask(tag, hn::Gt(magnitude, hn::Set(signed_tag, infinity_bits >> 16U)));
    const auto result =
        hn::IfThenElse(is_nan, hn::Set(tag, quiet_nan_bits >> 16U), Exact ? upper : hn::Add(upper, carry));
    hn::StoreU(result, tag, reinterpret_cast<std::uint16_t*>(to));
  }
};

#endif

}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
