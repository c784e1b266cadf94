// Rounding, signs, sines and int64 arithmetic, at the numbers where each could go wrong.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "helpers/evaluate.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;

Tensor fp32_row(const std::vector<double>& values) {
  return Tensor::from_values({Shape{std::ssize(values)}, DType::fp32}, values);
}

void expect_exact(Value (*make)(const Value&), double (*truth)(double)) {
  std::vector<double> values;
  for (const double size : {0.0, 1e-45, 0.49999997, 0.5, 0.7, 1.0, 1.5, 2.5, 4194304.5, 8388607.5, 8388608.0, 8388609.0,
                            3e9, 3.4e38, HUGE_VAL, std::nan("")})
    values.insert(values.end(), {size, -size});
  const Tensor x = fp32_row(values);
  Function function("exact");
  function.output("y", make(function.input("x", x.type())));
  for (const char* target : {"chip", "pto"}) {
    const Result result = simulate(lower(function, {}, Machine().for_target(target)), {{"x", x}});
    EXPECT_TRUE(result.verified());
    EXPECT_THAT(result.report.violations, ElementsAre());
    for (int64_t index = 0; index < std::ssize(values); ++index) {
      const double got = result.outputs.at("y").at({index});
      const double expected = truth(x.at({index}));
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(got)
                                       : got == expected && std::signbit(got) == std::signbit(expected))
          << x.at({index}) << " gives " << got << " on " << target;
    }
  }
}

TEST(Rounding, IsExactOnEveryTarget) {
  expect_exact(floor, [](double x) { return std::floor(x); });
  expect_exact(ceil, [](double x) { return std::ceil(x); });
  expect_exact(round, [](double x) { return std::rint(x); });
  expect_exact(sign, [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
}

TEST(Waves, AreAccurateUpToAHundredThousand) {
  std::vector<double> angles = Tensor::uniform({Shape{20'000}, DType::fp32}, -1e5, 1e5).values();
  for (int quarter = -63'660; quarter <= 63'660; quarter += 5) angles.push_back(quarter * std::numbers::pi / 2);
  const Tensor x = fp32_row(angles);
  const Tensor sines = evaluate(x, [](const Value& v) { return sin(v); });
  const Tensor cosines = evaluate(x, [](const Value& v) { return cos(v); });
  for (int64_t index = 0; index < std::ssize(angles); ++index) {
    ASSERT_NEAR(sines.at({index}), std::sin(x.at({index})), 1e-6) << x.at({index});
    ASSERT_NEAR(cosines.at({index}), std::cos(x.at({index})), 1e-6) << x.at({index});
  }
}

TEST(Waves, StayWithinOneAndFollowCAtTheEnds) {
  using ::testing::IsNan;
  const auto within_one = ::testing::DoubleNear(0, 1);
  const Tensor x = fp32_row({0, 1e9, -3.4e38, HUGE_VAL, std::nan("")});
  EXPECT_THAT(evaluate(x, [](const Value& v) { return sin(v); }).values(),
              ElementsAre(0, within_one, within_one, IsNan(), IsNan()));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return cos(v); }).values(),
              ElementsAre(1, within_one, within_one, IsNan(), IsNan()));
}

TEST(RoundingProperty, MatchesTheReferenceUnderAnySchedule) {
  const auto make = [](Trial& trial) {
    constexpr std::array<Value (*)(const Value&), 6> ops = {floor, ceil, round, sign, sin, cos};
    const Shape shape = trial.shape();
    const Value scaled = trial.input(shape, trial.float_dtype()) * 40;
    return ops.at(trial.between(0, 5))(scaled);
  };
  EXPECT_EQ(check_operator(make, {.trials = 60}), std::nullopt);
}

TEST(Int64, WrapsAndKeepsEveryBit) {
  const auto results = [](const std::function<Value(const Value&)>& make) {
    Tensor x({Shape{3}, DType::int64});
    x.set_bits({0}, INT64_MAX);
    x.set_bits({1}, Bits{1} << 63);
    x.set_bits({2}, (Bits{1} << 53) + 1);
    const Tensor y = evaluate(x, make);
    std::vector<int64_t> numbers;
    for_each_index(y.shape(), [&](const Dims& index) { numbers.push_back(static_cast<int64_t>(y.bits(index))); });
    return numbers;
  };
  static constexpr int64_t odd = (int64_t{1} << 53) + 1;
  EXPECT_THAT(results([](const Value& x) { return x + odd; }),
              ElementsAre(INT64_MIN + odd - 1, INT64_MIN + odd, 2 * odd));
  EXPECT_THAT(results([](const Value& x) { return 0 - x; }), ElementsAre(-INT64_MAX, INT64_MIN, -odd));
  EXPECT_THAT(results([](const Value& x) { return x * x; }), ElementsAre(1, 0, 2 * odd - 1));
  EXPECT_THAT(results([](const Value& x) { return abs(x); }), ElementsAre(INT64_MAX, INT64_MIN, odd));
  EXPECT_THAT(results([](const Value& x) { return clip(x, -odd, odd + 2); }), ElementsAre(odd + 2, -odd, odd));
  EXPECT_THAT(results([](const Value& x) { return reduce_sum(x); }), ElementsAre(odd - 1));
  EXPECT_THAT(results([](const Value& x) { return reduce_max(slice(x, {1}, {2})); }), ElementsAre(INT64_MIN));
}

TEST(Int64Property, MatchesTheReferenceUnderAnySchedule) {
  const auto make = [](Trial& trial) {
    const Shape shape = trial.shape();
    const Value x = trial.input(shape, DType::int64);
    const Value y = maximum(x * trial.input(shape, DType::int64), relu(-x)) - 5'000'000'000;
    return shape.rank() == 0 ? y : random_reduction(trial, y);
  };
  EXPECT_EQ(check_operator(make, {.trials = 60}), std::nullopt);
}

TEST(Int64, IsReportedAsIllegal) {
  Function function("positions");
  function.output("y", function.input("x", {8}, DType::int64) + 1);
  const Result result = simulate(lower(function), {{"x", Tensor::arange({Shape{8}, DType::int64})}});
  EXPECT_THAT(result.report.violations, ElementsAre(::testing::HasSubstr("int64")));
}

}  // namespace
}  // namespace tilelab::test
