// The curves, norms and long sums against their true values, where fp32 is hardest pressed.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "helpers/evaluate.hpp"

namespace tilelab::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;

constexpr double infinite = std::numeric_limits<double>::infinity();

Tensor row_of(const std::vector<double>& values, DType dtype = DType::fp32) {
  return Tensor::from_values({Shape{std::ssize(values)}, dtype}, values);
}

/// Every scale of both signs, and densely where the curves bend or overflow.
Tensor hard_inputs() {
  std::vector<double> values = Tensor::uniform({Shape{4000}, DType::fp32}, -1.5, 1.5).values();
  for (const double wide : Tensor::uniform({Shape{4000}, DType::fp32}, -100, 100).values()) values.push_back(wide);
  for (int step = -600; step <= 615; ++step)
    values.insert(values.end(), {std::pow(10, step / 16.0), -std::pow(10, step / 16.0)});
  values.insert(values.end(), {0.0, -0.0, infinite, -infinite, std::nan(""), -1});
  return row_of(values);
}

void expect_curve(const char* name, const std::function<Value(const Value&)>& make, double (*truth)(double),
                  double tail_error) {
  const Tensor input = hard_inputs();
  const std::vector<double> results = evaluate(input, make).values();
  for (int64_t index = 0; index < std::ssize(results); ++index) {
    const double x = input.at({index});
    const double expected = static_cast<float>(truth(x));
    if (results[index] == expected || (std::isnan(results[index]) && std::isnan(expected))) continue;
    ASSERT_NEAR(results[index], expected, std::max(1e-5 * std::abs(expected), 1e-37) + (x < -1 ? tail_error : 0))
        << name << " at " << x;
  }
}

#define EXPECT_CURVE(op, formula, tail_error) \
  expect_curve(                               \
      #op, [](const Value& x) { return op; }, [](double x) { return formula; }, tail_error)

TEST(Accuracy, CurvesAreRightAtEveryScale) {
  EXPECT_CURVE(log(x), std::log(x), 0);
  EXPECT_CURVE(log1p(x), std::log1p(x), 0);
  EXPECT_CURVE(expm1(x), std::expm1(x), 0);
  EXPECT_CURVE(softplus(x), x > 700 ? x : std::log1p(std::exp(x)), 0);
  EXPECT_CURVE(rsqrt(x), 1 / std::sqrt(x), 0);
  EXPECT_CURVE(reciprocal(x), 1 / x, 0);
  EXPECT_CURVE(sigmoid(x), 1 / (1 + std::exp(-x)), 0);
  EXPECT_CURVE(tanh(x), std::tanh(x), 0);
  EXPECT_CURVE(erf(x), std::erf(x), 0);
  EXPECT_CURVE(silu(x), x / (1 + std::exp(-x)), 0);
  EXPECT_CURVE(gelu(x), x < -40 ? 0 : x / 2 * std::erfc(-x / std::numbers::sqrt2), 1e-6);
  EXPECT_CURVE(gelu(x, GeluApproximation::tanh),
               x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))), 1e-6);
}

TEST(Accuracy, PowersFollowC) {
  EXPECT_CURVE(pow(x, 3), std::pow(x, 3), 0);
  EXPECT_CURVE(pow(x, -2), std::pow(x, -2), 0);
  EXPECT_CURVE(pow(x, 0.5), std::pow(x, 0.5), 0);
  EXPECT_CURVE(pow(x, -0.5), std::pow(x, -0.5), 0);
  EXPECT_CURVE(pow(x, 1.5), std::pow(x, 1.5), 0);
  EXPECT_CURVE(pow(x, -1.75), std::pow(x, -1.75), 0);
  EXPECT_CURVE(pow(x, -65), std::pow(x, -65), 0);
}

TEST(Accuracy, ANormIgnoresTheRowsMean) {
  const auto normalized = [](const Value& x) { return layer_norm(x); };
  for (const double mean : {1000.1, -3.3e6, 1e30})
    EXPECT_THAT(evaluate(row_of(std::vector(768, mean)), normalized).values(), Each(DoubleNear(0, 1e-4))) << mean;
  EXPECT_THAT(evaluate(row_of({16777216, 16777218}), normalized).values(),
              ElementsAre(DoubleNear(-1, 1e-4), DoubleNear(1, 1e-4)));
}

TEST(Accuracy, AnOpMadeOfPartsIsHeldToItsOwnReference) {
  const auto bind = [](const Call& call) {
    return Operation{.result = call.input(),
                     .reference = [](std::span<const Tensor> inputs, Tensor& result) { result = inputs[0]; },
                     .decomposition = [](std::span<const Value> inputs) { return inputs[0] + 1e8 - 1e8; }};
  };
  Function function("cancels");
  const Tensor x = row_of({0, 1, 2});
  function.output(
      "y", call(std::make_shared<Operator>(Operator{.name = "same", .bind = bind}), {function.input("x", x.type())}));
  const Result result = simulate(lower(function), {{"x", x}});
  ASSERT_EQ(result.mismatches.size(), 1U);
  EXPECT_EQ(result.mismatches[0].count, 2);
}

TEST(Accuracy, ALongSumIsRightUnderAnyTile) {
  const auto total = [](const Value& x) { return reduce_sum(x); };
  std::vector<double> tenths(200'000, 0.1);
  for (const int64_t tile : {1, 7, 4096, 20'000})
    EXPECT_NEAR(evaluate(row_of(tenths), total, {.tile = {tile}, .cores = 1}).at({}), 20'000, 0.1) << tile;
  tenths[1000] = infinite;
  EXPECT_EQ(evaluate(row_of(tenths), total, {.tile = {7}, .cores = 1}).at({}), infinite);
}

TEST(Accuracy, AComparisonRoundsItsNumberToTheDType) {
  const Tensor x = row_of({0.1, 65504, infinite}, DType::fp16);
  EXPECT_THAT(evaluate(x, [](const Value& v) { return equal(v, 0.1); }).values(), ElementsAre(1, 0, 0));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return less(0.1, v); }).values(), ElementsAre(0, 1, 1));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return equal(v, 1e6); }).values(), ElementsAre(0, 0, 1));
}

}  // namespace
}  // namespace tilelab::test
