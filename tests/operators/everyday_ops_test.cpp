// Worked examples of slicing, joining, selecting, softmax and the norms, and their errors.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// Takes the values of y = EXPRESSION for the tensor x.
#define VALUES_FOR(input, ...) evaluate(input, [&](const Value& x) { return __VA_ARGS__; }).values()

Tensor vector_holding(const std::vector<double>& values, DType dtype = DType::fp32) {
  return Tensor::from_values({Shape{std::ssize(values)}, dtype}, values);
}

TEST(EverydaySlice, FollowsPython) {
  const Shape seven{7};
  EXPECT_THAT(VALUES_FOR(seven, slice(x, {1}, {100}, {.steps = DimList{2}})), ElementsAre(1, 3, 5));
  EXPECT_THAT(VALUES_FOR(seven, slice(x, {-3}, {-1})), ElementsAre(4, 5));
  EXPECT_THAT(VALUES_FOR(seven, slice(x, {100}, {-100}, {.steps = DimList{-3}})), ElementsAre(6, 3, 0));
  EXPECT_THAT(VALUES_FOR(seven, slice(x, {5}, {2})), ElementsAre());
  EXPECT_THAT(VALUES_FOR((Shape{3, 4}), slice(x, {3, 2}, {0, 0}, {.axes = DimList{1, 0}, .steps = DimList{-2, -1}})),
              ElementsAre(11, 9, 7, 5));
}

TEST(EverydayConcat, JoinsAlongAnyAxis) {
  const Shape square{2, 2};
  EXPECT_THAT(VALUES_FOR(square, concat({x, x + 10}, 0)), ElementsAre(0, 1, 2, 3, 10, 11, 12, 13));
  EXPECT_THAT(VALUES_FOR(square, concat({x, slice(x, {0, 0}, {2, 0}), slice(x, {0, 1}, {2, 2})}, -1)),
              ElementsAre(0, 1, 1, 2, 3, 3));
}

TEST(EverydayBroadcast, RepeatsNewAxesAndThoseOfOne) {
  EXPECT_THAT(VALUES_FOR((Shape{2, 1}), broadcast_to(x, {2, 2, 3})), ElementsAre(0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1));
}

TEST(EverydayComparison, HoldsNanUnequalToEverything) {
  const Tensor input = vector_holding({1, 2, 3, std::nan("")});
  EXPECT_THAT(VALUES_FOR(input, equal(x, 2)), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(VALUES_FOR(input, not_equal(x, 2)), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(VALUES_FOR(input, less(x, 2)), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(VALUES_FOR(input, less_equal(x, 2)), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(VALUES_FOR(input, greater(x, 2)), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(VALUES_FOR(input, greater_equal(x, 2)), ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(VALUES_FOR(input, less(2, x)), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(VALUES_FOR(input, equal(x, x)), ElementsAre(1, 1, 1, 0));
  EXPECT_EQ(evaluate(input, [](const Value& x) { return less(x, x); }).dtype(), DType::boolean);
}

TEST(EverydayWhere, ChoosesAmongTensorsAndNumbers) {
  const Shape four{4};
  EXPECT_THAT(VALUES_FOR(four, where(less(x, 2), x, -x)), ElementsAre(0, 1, -2, -3));
  EXPECT_THAT(VALUES_FOR(four, where(less(x, 2), 9, x)), ElementsAre(9, 9, 2, 3));
  EXPECT_THAT(VALUES_FOR(four, where(less(x, 2), x, 9)), ElementsAre(0, 1, 9, 9));
  EXPECT_THAT(VALUES_FOR(Shape{2}, where(reshape(equal(x, 0), {2, 1}), x, 9)), ElementsAre(0, 1, 9, 9));
}

TEST(EverydayArithmetic, TakesANumberOnEitherSide) {
  const Tensor input = vector_holding({1, 2, 4});
  EXPECT_THAT(VALUES_FOR(input, 1 - x), ElementsAre(0, -1, -3));
  EXPECT_THAT(VALUES_FOR(input, x - 1), ElementsAre(0, 1, 3));
  EXPECT_THAT(VALUES_FOR(input, 2 / x), ElementsAre(2, 1, 0.5));
  EXPECT_THAT(VALUES_FOR(input, x / 2), ElementsAre(0.5, 1, 2));
  EXPECT_THAT(VALUES_FOR(input, (0.5 + 3 * x * x - x) / -x), ElementsAre(-2.5, -5.25, -11.125));
  EXPECT_THAT(VALUES_FOR(vector_holding({1, 2, 4}, DType::uint8), 2 - x), ElementsAre(1, 0, 254));
}

TEST(EverydayCast, ClampsOnlyWhenAsked) {
  const Tensor input = vector_holding({-300, -1, 127, 300}, DType::int32);
  EXPECT_THAT(VALUES_FOR(input, saturating_cast(x, DType::int8)), ElementsAre(-128, -1, 127, 127));
  EXPECT_THAT(VALUES_FOR(input, saturating_cast(x, DType::uint8)), ElementsAre(0, 0, 127, 255));
  EXPECT_THAT(VALUES_FOR(input, cast(x, DType::int8)), ElementsAre(-44, -1, 127, 44));
}

TEST(EverydayDTypes, Int64KeepsAllItsBits) {
  constexpr int64_t large = (int64_t{1} << 60) + 1;  // no double holds it
  Tensor input({Shape{2}, DType::int64});
  input.set_bits({0}, large);
  input.set_bits({1}, large - 1);
  const Tensor moved = evaluate(input, [&](const Value& x) {
    return pad(slice(x, {1}, {-3}, {.steps = DimList{-1}}), {0, 1}, {.value = large + 2});
  });
  EXPECT_EQ(moved.bits({0}), large - 1);
  EXPECT_EQ(moved.bits({1}), large);
  EXPECT_EQ(moved.bits({2}), large + 2);
  EXPECT_THAT(VALUES_FOR(input, equal(x, large)), ElementsAre(1, 0));
}

TEST(EverydayDTypes, BoolIsMovedAndCast) {
  const Tensor mask = Tensor::from_values({Shape{2, 2}, DType::boolean}, {1, 1, 0, 0});
  EXPECT_THAT(VALUES_FOR(mask, pad(transpose(x, 0, 1), {1, 0}, {.value = 1})), ElementsAre(1, 1, 0, 1, 1, 0));
  EXPECT_THAT(VALUES_FOR(mask, cast(x, DType::fp16)), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(VALUES_FOR(vector_holding({0, 0.25, -256}), cast(x, DType::boolean)), ElementsAre(0, 1, 1));
}

TEST(EverydayPad, SpacesElementsBeforeItPadsOrCrops) {
  EXPECT_THAT(VALUES_FOR(Shape{3}, pad(x, {1, 0}, {.value = 9, .interior = DimList{2}})),
              ElementsAre(9, 0, 9, 9, 1, 9, 9, 2));
  EXPECT_THAT(VALUES_FOR(Shape{3}, pad(x, {-1, 1}, {.value = 9, .interior = DimList{1}})), ElementsAre(9, 1, 9, 2, 9));
  EXPECT_THAT(VALUES_FOR((Shape{2, 2}), pad(x, {0, 0}, {.value = 9, .interior = DimList{1, 0}})),
              ElementsAre(0, 1, 9, 9, 2, 3));
}

TEST(EverydayPad, TakesItsValueFromATensor) {
  EXPECT_THAT(VALUES_FOR(vector_holding({3, 8, 5}), pad(x, {1, 2}, {.value_from = reduce_max(x)})),
              ElementsAre(8, 3, 8, 5, 8, 8));
}

TEST(EverydaySoftmax, NormalizesTheGivenAxisWithoutOverflow) {
  const Tensor input = Tensor::from_values({Shape{2, 2}, DType::fp32}, {1000, 1001, 1002, 1001});
  const double one = 1 / (1 + std::exp(1.0));
  const double two = 1 / (1 + std::exp(2.0));
  EXPECT_THAT(VALUES_FOR(input, softmax(x, -1)), Pointwise(DoubleNear(1e-6), {one, 1 - one, 1 - one, one}));
  EXPECT_THAT(VALUES_FOR(input, softmax(x, 0)), Pointwise(DoubleNear(1e-6), {two, 0.5, 1 - two, 0.5}));
}

TEST(EverydaySoftmax, SumsToOneOverAVocabularyInFp16) {
  // The sum of the powers is beyond the largest fp16.
  const std::vector<double> shares = VALUES_FOR(Tensor::uniform({Shape{1, 151936}, DType::fp16}, 0, 1), softmax(x, 1));
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-3);
}

TEST(EverydayNorms, AgreeWithDoubles) {
  const Tensor input = Tensor::from_values({Shape{2, 2}, DType::fp32}, {1, 7, 10, 2});
  const double first = 3 / std::sqrt(9 + 1e-5);
  const double second = 4 / std::sqrt(16 + 1e-5);
  const auto near = [](const std::vector<double>& values) { return Pointwise(DoubleNear(1e-5), values); };
  const auto row = [](const Value& x, int index) { return reshape(slice(x, {index}, {index + 1}), {2}); };
  EXPECT_THAT(VALUES_FOR(input, layer_norm(x)), near({-first, first, second, -second}));
  EXPECT_THAT(VALUES_FOR(input, layer_norm(x, {.weight = row(x, 0), .bias = row(x, 1)})),
              near({10 - first, 2 + 7 * first, 10 + second, 2 - 7 * second}));
  // Over both axes, the mean is 5 and the variance 13.5.
  EXPECT_THAT(VALUES_FOR(input, layer_norm(x, {.axes = DimList{0, 1}, .epsilon = 2.5})), near({-1, 0.5, 1.25, -0.75}));
  // The rows' mean squares are 25 and 52.
  EXPECT_THAT(VALUES_FOR(input, rms_norm(x, {.epsilon = 11, .weight = row(x, 0)})),
              near({1.0 / 6, 49.0 / 6, 10 / std::sqrt(63), 14 / std::sqrt(63)}));
}

#define EXPECT_REFUSAL(text, ...) EXPECT_THAT(message_of([&] { __VA_ARGS__; }), HasSubstr(text))

TEST(EverydayOps, SayWhatIsWrongWithACall) {
  Function function("bad");
  const Value x = function.input("x", {2, 3}, DType::fp32);
  const Value five = function.input("five", {5}, DType::fp32);
  const Value counts = function.input("counts", {2, 3}, DType::int32);
  EXPECT_REFUSAL("a step can't be 0", slice(x, {0}, {1}, {.steps = DimList{0}}));
  EXPECT_REFUSAL("but `starts` has 2", slice(x, {0, 0}, {1}));
  EXPECT_REFUSAL("Give at most 2", slice(x, {0, 0, 0}, {1, 1, 1}));
  EXPECT_REFUSAL("may differ on axis 0 only", concat({x, five}, 0));
  EXPECT_REFUSAL("share a dtype", concat({x, counts}, 0));
  EXPECT_REFUSAL("doesn't broadcast to", broadcast_to(x, {2, 6}));
  EXPECT_REFUSAL("must be bool", where(x, x, x));
  EXPECT_REFUSAL("only one operand may be a number", where(less(x, 0), 1, 2));
  EXPECT_REFUSAL("don't broadcast", less(x, five));
  EXPECT_REFUSAL("takes no bool", cast(counts, DType::boolean) + 1);
  EXPECT_REFUSAL("needs the mode constant", pad(x, {1, 1}, {.mode = PadMode::reflect, .interior = DimList{1}}));
  EXPECT_REFUSAL("overflows", pad(function.input("long", {int64_t{1} << 32}, DType::int8), {0, int64_t{1} << 32},
                                  {.interior = DimList{INT32_MAX}}));
  EXPECT_REFUSAL("can't have -1 elements", pad(x, {1, 1}, {.interior = DimList{-1}}));
  EXPECT_REFUSAL("must be one element", pad(x, {1, 1}, {.value_from = five}));
  EXPECT_REFUSAL("finite number", pow(x, Scalar::max()));
  EXPECT_REFUSAL("int32", sigmoid(counts));
  EXPECT_REFUSAL("int32", softmax(counts, 1));
  EXPECT_REFUSAL("axis", softmax(x, 2));
  EXPECT_REFUSAL("a bias needs a weight", layer_norm(x, {.bias = x}));
  EXPECT_REFUSAL("0 or more", rms_norm(x, {.epsilon = -1}));
}

#undef EXPECT_REFUSAL
#undef EXPECT_CURVE
#undef VALUES_FOR

}  // namespace
}  // namespace tilelab::test
