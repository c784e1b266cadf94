// Reductions, within a tile, across tiles and across cores.
#include <gmock/gmock.h>

#include <cmath>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Reduce, IgnoresTheSlackOfAHalfEmptyTile) {
  const Tensor x = Tensor::from_values({{2, 3}, DType::bf16, Layout::tile}, {-1, -2, -3, -4, -5, -9});
  EXPECT_THAT(evaluate(x, [](const Value& v) { return reduce_max(v, {.axes = DimList{1}}); }).values(),
              ElementsAre(-1, -4));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return reduce_mean(v, {.axes = DimList{-1}}); }).values(),
              ElementsAre(-2, -6));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return reduce_sum(v, {.axes = DimList{0}}); }).values(),
              ElementsAre(-5, -7, -12));
  EXPECT_THAT(evaluate(x, [](const Value& v) { return reduce_min(v); }).values(), ElementsAre(-9));
}

TEST(Reduce, AccumulatesInFp32AcrossTiles) {
  // In bf16, a running sum of ones would stop at 256.
  const Tensor ones = Tensor::from_values({{1024}, DType::bf16}, std::vector<double>(1024, 1));
  for (const int cores : {1, 7}) {
    EXPECT_EQ(evaluate(ones, [](const Value& x) { return reduce_sum(x); }, {.tile = {1}, .cores = cores}).at({}), 1024);
  }
}

TEST(Reduce, SpreadsALongAxisOverTheCores) {
  Function function("long");
  function.output("y", reduce_sum(function.input("x", {2, 4'000'000}, DType::bf16), {.axes = DimList{1}}));
  const Report split = time_program(lower(function));
  ASSERT_EQ(split.kernels.size(), 2);
  EXPECT_GE(split.kernels[0].cores, 24);
  EXPECT_LT(split.cycles * 5, time_program(lower(function, {.cores = 2})).cycles);
}

TEST(Reduce, SplittingDoesNotRaiseTheRoofline) {
  Function function("small");
  function.output("y", reduce_sum(function.input("x", {64, 64}, DType::fp32)));
  const Report split = time_program(lower(function, {.tile = {1, 64}, .cores = 48}));
  ASSERT_EQ(split.kernels.size(), 2);
  EXPECT_EQ(split.bound_cycles, time_program(lower(function, {.cores = 1})).bound_cycles);
}

TEST(Reduce, GivesUpABufferToMakeRoomForPartialResults) {
  Function function("columns");
  function.output("y", reduce_sum(function.input("x", {4096, 4096}, DType::bf16), {.axes = DimList{0}}));
  for (const int64_t rows : {3, 5, 8}) {
    const Report report = time_program(lower(function, {.tile = {rows, 4096}}));
    EXPECT_GE(report.kernels[0].cores, 24) << rows;
  }
}

TEST(Reduce, OfNothing) {
  EXPECT_EQ(evaluate(Tensor({{0, int64_t{1} << 36}, DType::fp32}), [](const Value& x) { return reduce_sum(x); },
                     {.tile = {1, 8}})
                .at({}),
            0);
  EXPECT_THAT(evaluate({0, 2}, [](const Value& x) { return reduce_sum(x, {.axes = DimList{0}}); }).values(),
              ElementsAre(0, 0));
  EXPECT_TRUE(std::isnan(evaluate({0}, [](const Value& x) { return reduce_mean(x); }).at({})));
  EXPECT_THAT(message_of([] { evaluate({0}, [](const Value& x) { return reduce_max(x); }); }),
              HasSubstr("axis 0 is empty"));
}

TEST(Reduce, ASumThatDropsOneTermIsAMismatch) {
  auto wrong = std::make_shared<Operator>(*builtin_operators().find("reduce_sum"));
  wrong->bind = [right = wrong->bind](const Call& call) {
    Operation operation = right(call);
    operation.reduction->combine = [whole = operation.reduction->combine](Tile& tile, const View& total,
                                                                          const View& input) {
      whole(tile, total, input.slice(0, 1, input.shape[0] - 1));
    };
    return operation;
  };
  Function function("wrong");
  const Value x = function.input("x", {500}, DType::fp32);
  function.output("y", call(wrong, {x}));
  EXPECT_FALSE(simulate(lower(function, {.tile = {500}}), {{"x", Tensor::uniform(x.type(), 0.5, 1)}}).verified());
}

TEST(ReduceProperty, MatchesItsReference) {
  EXPECT_EQ(check_operator([](Trial& trial) { return random_reduction(trial, trial.input()); }), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
