// The dtypes' names, and how a number becomes each dtype's bits.
#include <gmock/gmock.h>

#include <cmath>
#include <tilelab/scalar.hpp>

#include "helpers/dtypes.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::AllOf;
using testing::HasSubstr;

TEST(DType, ReadsOtherFrameworksNames) {
  for (const char* name : {"bf16", "BFloat16", "DT_BF16", "torch.bfloat16"}) EXPECT_EQ(parse_dtype(name), DType::bf16);
  for (const DType dtype : test::arithmetic_dtypes) EXPECT_EQ(parse_dtype(to_string(dtype)), dtype);
  EXPECT_THAT(message_of([] { parse_dtype("fp31"); }), AllOf(HasSubstr("fp31"), HasSubstr("Did you mean \"fp32\"")));
  EXPECT_THAT(message_of([] { parse_dtype(""); }), HasSubstr("unknown dtype"));
}

/// Checks every finite 16-bit float, subnormals too, against the definition of its format.
void expect_exact_and_nearest_even(DType dtype, int fraction_bits, int bias) {
  const auto value_of = [&](Bits bits) {
    const int exponent = static_cast<int>(bits >> fraction_bits);
    const Bits significand = bits % (1U << fraction_bits) + (exponent > 0 ? 1U << fraction_bits : 0);
    return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
  };
  const Bits infinity = static_cast<Bits>(2 * bias + 1) << fraction_bits;
  for (Bits bits = 0; bits < infinity; ++bits) {
    ASSERT_EQ(to_number(bits, dtype), value_of(bits));
    ASSERT_EQ(to_number(bits | 0x8000, dtype), -value_of(bits));
    const auto tie = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    const std::array<float, 4> numbers = {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, INFINITY), -tie};
    std::array<std::uint16_t, 4> got{};
    narrow(dtype, numbers, std::as_writable_bytes(std::span(got)).data());
    const Bits even = bits + bits % 2;
    ASSERT_EQ((std::array<Bits, 4>{got[0], got[1], got[2], got[3]}), (std::array{bits, even, bits + 1, even | 0x8000}));
  }
  EXPECT_EQ(to_number(infinity, dtype), INFINITY);
  EXPECT_TRUE(std::isnan(to_number(infinity + 1, dtype)));
}

TEST(DType, Fp16RoundsToNearestEven) { expect_exact_and_nearest_even(DType::fp16, 10, 15); }

TEST(DType, Bf16RoundsToNearestEven) { expect_exact_and_nearest_even(DType::bf16, 7, 127); }

TEST(DType, IntegersWrapAtUnalignedAddresses) {
  std::array<std::byte, 7> stored{};
  std::array<std::int64_t, 3> numbers = {32768, -1, 65541};
  narrow(DType::int16, numbers, &stored[1]);
  widen(DType::int16, &stored[1], numbers);
  EXPECT_THAT(numbers, testing::ElementsAre(-32768, -1, 5));
}

TEST(Scalar, GivesTheBitsOfEachDtype) {
  EXPECT_EQ(Scalar(-1).bits(DType::int8), 0xFFU);
  EXPECT_EQ(Scalar(2.0).bits(DType::uint16), 2U);
  EXPECT_EQ(Scalar(4294967295).bits(DType::uint32), 0xFFFFFFFFU);
  EXPECT_EQ(Scalar(-0.0).bits(DType::fp32), 0x80000000U);
  EXPECT_EQ(Scalar::named("min").bits(DType::int16), 0x8000U);
  EXPECT_EQ(Scalar::named("max").bits(DType::fp16), 0x7C00U);
  EXPECT_EQ(Scalar::named("-inf").bits(DType::bf16), 0xFF80U);
  EXPECT_EQ(Scalar::named("nan").bits(DType::bf16), 0x7FC0U);
  EXPECT_EQ(Scalar::named("nan").bits(DType::fp16), 0x7E00U);
}

TEST(Scalar, RoundsThroughFp32) { EXPECT_EQ(Scalar(1 + 0x1p-8 + 0x1p-40).bits(DType::bf16), 0x3F80U); }

TEST(Scalar, RefusesWhatTheDtypeCannotHold) {
  const auto refusal = [](Scalar value, DType dtype) { return message_of([&] { value.bits(dtype); }); };
  EXPECT_EQ(refusal(300, DType::int8), "300 doesn't fit int8, which holds whole numbers from -128 to 127.");
  EXPECT_THAT(refusal(1.5, DType::int8), HasSubstr("1.5"));
  EXPECT_THAT(refusal(Scalar::named("nan"), DType::int32), HasSubstr("nan doesn't fit int32"));
  EXPECT_THAT(refusal(1e6, DType::fp16), AllOf(HasSubstr("1000000"), HasSubstr("65504")));
  EXPECT_THAT(refusal(-3.4028e38, DType::bf16), HasSubstr("bf16"));
  EXPECT_THAT(refusal(1e39, DType::fp32), HasSubstr("fp32"));
  EXPECT_THAT(message_of([] { Scalar::named("zeor"); }), HasSubstr("Did you mean \"zero\""));
}

}  // namespace
}  // namespace tilelab
