// `argmax` and `argmin`, within a tile, across tiles and across cores.
#include <gmock/gmock.h>

#include <cmath>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(ArgReduce, GivesTheFirstOfEqualsAndTheFirstNaN) {
  const double inf = INFINITY;
  const Tensor x = Tensor::from_values(
      {{4, 5}, DType::bf16}, {1, 7, 0, 7, 0, inf, 2, NAN, -inf, NAN, -inf, -inf, -inf, -inf, -inf, -0.0, 0, 0, 0, 0});
  for (const Schedule& schedule :
       {Schedule(), Schedule{.tile = {4, 2}, .cores = 1}, Schedule{.tile = {4, 1}, .cores = 3}}) {
    EXPECT_THAT(evaluate(
                    x, [](const Value& v) { return argmax(v); }, schedule)
                    .values(),
                ElementsAre(1, 2, 0, 0));
    EXPECT_THAT(evaluate(
                    x, [](const Value& v) { return argmin(v); }, schedule)
                    .values(),
                ElementsAre(2, 2, 0, 0));
  }
}

TEST(ArgReduce, TellsLargeIntegersApart) {
  Tensor x(TensorType({3}, DType::int64));
  for (const int64_t place : {0, 1, 2}) x.set_bits({place}, (Bits{1} << 60) + place % 2);
  const Tensor place = evaluate(x, [](const Value& v) { return argmax(v, {.keepdims = true}); });
  EXPECT_EQ(place.shape(), Shape{1});
  EXPECT_THAT(place.values(), ElementsAre(1));
}

TEST(ArgReduce, SplitsALongRowOverTheCoresAndStaysLegal) {
  for (const DType dtype : {DType::bf16, DType::int8, DType::int32, DType::boolean}) {
    Function function("long");
    function.output("y", argmax(function.input("x", {1, 100'000'000}, dtype)));
    const Report report = time_program(lower(function));
    EXPECT_EQ(report.kernels.size(), 2);
    EXPECT_TRUE(report.violations.empty()) << to_string(dtype);
  }
}

TEST(ArgReduce, RefusesAnEmptyAxis) {
  EXPECT_THAT(message_of([] {
                evaluate({2, 0}, [](const Value& x) { return argmin(x); });
              }),
              HasSubstr("axis 1 has 0 elements"));
}

TEST(ArgReduceProperty, MatchesItsReference) {
  const auto make = [](Trial& trial) {
    Value x = trial.input();
    // Rounding makes ties, and the root of a negative number is NaN.
    if (is_float(x.type().dtype())) x = cast(cast(x * 3, DType::int32), x.type().dtype());
    if (is_float(x.type().dtype()) && trial.between(0, 1) == 1) x = sqrt(x + 1);
    if (trial.between(0, 3) == 0) x = cast(x, trial.between(0, 1) == 0 ? DType::int64 : DType::boolean);
    const ArgReduceOptions options{static_cast<int>(trial.axis(x)), trial.between(0, 1) == 1};
    const Value places = trial.between(0, 1) == 0 ? argmax(x, options) : argmin(x, options);
    return trial.between(0, 3) == 0 ? cast(places, DType::int32) : places;
  };
  EXPECT_EQ(check_operator(make), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
