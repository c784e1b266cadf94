// The pools, and other ops that take every second element.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<double> averages_of_six(const PoolOptions& options) {
  return evaluate({6}, [&](const Value& x) { return avg_pool(x * 6 + 6, {3}, options); }).values();
}

TEST(Pool, PadsNeverWinAMaximum) {
  const Tensor x = Tensor::from_values({{2, 3}, DType::int8}, {-9, -8, -7, -1, -5, -6});
  const PoolOptions options{.strides = DimList{1, 2}, .pads = DimList{{1, 0}, {1, 0}}};
  EXPECT_THAT(evaluate(x,
                       [&](const Value& v) {
                         return max_pool(v, {2, 2}, options);
                       })
                  .values(),
              ElementsAre(-9, -7, -1, -5));
}

TEST(Pool, AnAverageCountsPadsIfAskedButNothingBeyondThem) {
  PoolOptions options{.strides = DimList{2}, .pads = DimList{1, 1}};
  EXPECT_THAT(averages_of_six(options), ElementsAre(6, 18, 30));
  options.ceil_mode = true;
  EXPECT_THAT(averages_of_six(options), ElementsAre(6, 18, 30, 18));
  options.count_pads = false;
  EXPECT_THAT(averages_of_six(options), ElementsAre(9, 18, 30, 36));
  EXPECT_THAT(averages_of_six({.strides = DimList{1}, .dilations = DimList{2}}), ElementsAre(18, 24));
}

TEST(Pool, AWindowOverTheWholeInputNeedNotFitTheUB) {
  const Tensor result = evaluate({400, 500}, [](const Value& x) { return max_pool(x, {400, 500}); });
  EXPECT_EQ(result.shape(), (Shape{1, 1}));
  EXPECT_THAT(result.values(), ElementsAre(199'999));
}

TEST(Pool, FusesAPadAndReadsAboutOnce) {
  Function function("stem");
  const Value x = function.input("x", {8, 64, 112, 112}, DType::fp16);
  function.output("y", max_pool(pad(x, {0, 1, 0, 1}), {3, 3}, {.strides = DimList{2, 2}}));
  const Report report = time_program(lower(function));
  EXPECT_EQ(report.kernels.size(), 1);
  EXPECT_LE(report.bytes_read, x.type().bytes() * 5 / 4);
  EXPECT_TRUE(report.violations.empty());
}

TEST(Pool, NamesWhatIsWrongWithAWindow) {
  const auto refusal = [](const DimList& window, const PoolOptions& options) {
    return message_of([&] { evaluate({4, 4}, [&](const Value& x) { return max_pool(x, window, options); }); });
  };
  EXPECT_THAT(refusal({7, 2}, {}), HasSubstr("spans 7 elements of axis 0, which has 4"));
  EXPECT_THAT(refusal({2, 2, 2}, {}), HasSubstr("the window has 3 axes, and the input 2"));
  EXPECT_THAT(refusal({2, 2}, {.strides = DimList{1}}), HasSubstr("has 1 entries, but the window has 2 axes"));
  EXPECT_THAT(refusal({2, 2}, {.dilations = DimList{1, 0}}), HasSubstr("has the entry 0"));
  EXPECT_THAT(refusal({2, 2}, {.pads = DimList{1, 1, 0, 0}}), HasSubstr("needs a pair"));
}

Value random_pool(Trial& trial, const Value& x) {
  const Shape shape = x.type().shape();
  std::vector<int64_t> window;
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<int64_t> pads;
  for (auto axis = static_cast<int>(trial.between(std::max(0, shape.rank() - 3), shape.rank() - 1));
       axis < shape.rank(); ++axis) {
    pads.insert(pads.end(), {trial.between(0, 3), trial.between(0, 3)});
    strides.push_back(trial.between(1, 4));
    dilations.push_back(trial.between(1, 2));
    const int64_t padded = shape[axis] + pads[pads.size() - 2] + pads.back();
    window.push_back(trial.between(1, std::min<int64_t>(4, (padded - 1) / dilations.back() + 1)));
  }
  DimList pairs(pads);
  pairs.paired = true;
  const PoolOptions options{strides, pairs, dilations, trial.between(0, 1) == 1, trial.between(0, 1) == 1};
  const bool averages = is_float(x.type().dtype()) && trial.between(0, 2) > 0;
  return averages ? avg_pool(x, window, options) : max_pool(x, window, options);
}

TEST(PoolProperty, MatchesItsReference) {
  const auto make = [](Trial& trial) {
    Value x = trial.input();
    if (trial.between(0, 2) == 0) x = pad(x, {trial.between(0, 3), trial.between(0, 3)});
    x = random_pool(trial, x);
    return trial.between(0, 3) == 0 ? random_pool(trial, x) : x;
  };
  EXPECT_EQ(check_operator(make, {.trials = 100}), std::nullopt);
}

TEST(PoolProperty, ALongWindowMatchesItsReference) {
  const auto make = [](Trial& trial) {
    const Value x = trial.input({3, trial.between(100, 140)}, trial.float_dtype());
    const PoolOptions options{.strides = DimList{trial.between(5, 50)}, .ceil_mode = true};
    return avg_pool(x, {trial.between(60, 99)}, options);
  };
  EXPECT_EQ(check_operator(make, {.trials = 20}), std::nullopt);
}

TEST(PairsProperty, AreTakenApartAndInterleaved) {
  const auto make = [](Trial& trial) {
    const int64_t group = trial.between(2, 4);
    const Value x = trial.input({trial.between(1, 9), trial.between(1, 70) * group}, trial.dtype());
    const Value groups = reshape(trial.between(0, 1) == 0 ? x : x + x, {x.type().shape()[0], -1, group});
    std::vector<Value> columns;
    for (int64_t at = group; at > 0; --at) columns.push_back(slice(groups, {at - 1}, {at}, {.axes = DimList{-1}}));
    return concat(columns, -1);
  };
  EXPECT_EQ(check_operator(make, {.trials = 60}), std::nullopt);
}

TEST(Pairs, CostTheSameInEitherSpelling) {
  const auto cycles = [](bool reshapes) {
    Function function("pairs");
    const Value x = function.input("x", {4096, 512}, DType::fp16);
    const Value pairs = reshape(x, {4096, -1, 2});
    const auto half = [&](int at) {
      if (reshapes) return slice(pairs, {at}, {at + 1}, {.axes = DimList{-1}});
      return slice(x, {at}, {512}, {.axes = DimList{-1}, .steps = DimList{2}});
    };
    function.output("y", half(0) * half(1));
    return time_program(lower(function)).cycles;
  };
  EXPECT_LE(cycles(true), cycles(false) * 11 / 10);
  EXPECT_LE(cycles(false), cycles(true) * 3 / 2);
}

}  // namespace
}  // namespace tilelab::test
