// Convolutions, and what folds into them.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

int64_t kernels_on(Unit unit, const Program& program) {
  return std::ranges::count(program.kernels, unit, &Kernel::unit);
}

TEST(Conv, SlidesItsWeightsOverAPaddedInput) {
  const auto with_itself = [](const Value& x) { return conv(x, x, {.pads = DimList{{2, 2}}}); };
  EXPECT_THAT(evaluate({1, 1, 3}, [&](const Value& x) { return with_itself(x + 1); }).values(),
              ::testing::ElementsAre(3, 8, 14, 8, 3));
}

TEST(Conv, AZeroPadFoldsInAndAnotherStays) {
  const auto padded_with = [](double value, const Schedule& schedule) {
    Function function("stem");
    const Value x = pad(function.input("x", {1, 32, 56, 56}, DType::fp16), {0, 1, 0, 1}, {.value = value});
    function.output("y", conv(x, function.input("w", {32, 32, 3, 3}, DType::fp16), {.strides = DimList{2, 2}}));
    return time_program(lower(function, schedule));
  };
  const auto names_the_pad = [](const Report& report) {
    return std::ranges::any_of(
        report.kernels, [](const KernelReport& kernel) { return kernel.folded.find("pad") != std::string::npos; });
  };
  EXPECT_TRUE(names_the_pad(padded_with(0, {})));
  EXPECT_FALSE(names_the_pad(padded_with(1, {})));
  EXPECT_LT(padded_with(0, {}).cycles, padded_with(0, {.fuse = false}).cycles);
}

TEST(Conv, LayoutChangesFuseWithTheOpsAroundThem) {
  Function function("between");
  const Value x = abs(function.input("x", {8, 32, 28, 28}, DType::fp16));
  function.output("y", abs(conv(x, function.input("w", {64, 32, 1, 1}, DType::fp16))));
  EXPECT_EQ(kernels_on(Unit::vector, lower(function)), 2);
}

TEST(ConvTranspose, SpreadsEachElementOverItsWindow) {
  const auto spread = [](const Value& x) { return conv_transpose(x, x, {.strides = DimList{3}}, DimList{1}); };
  EXPECT_THAT(evaluate({1, 1, 2}, [&](const Value& x) { return spread(x + 1); }).values(),
              ::testing::ElementsAre(1, 2, 0, 2, 4, 0));
}

TEST(ConvTranspose, RefusesAFlatListOfPadsAsConvDoes) {
  Function function("flat");
  const Value x = function.input("x", {1, 1, 4, 4}, DType::fp16);
  EXPECT_THAT(test::message_of<Error>([&] {
                conv_transpose(x, x, {.pads = DimList{0, 1, 0, 1}});
              }),
              ::testing::HasSubstr("needs a pair [before, after]"));
}

TEST(Conv, LayoutChangesCancelBetweenTwo) {
  const auto stack = [](int layers) {
    Function function("stack");
    Value x = function.input("x", {2, 32, 28, 28}, DType::fp16);
    for (int layer = 0; layer < layers; ++layer)
      x = relu(conv(x, function.input("w" + std::to_string(layer), {32, 32, 3, 3}, DType::fp16)));
    function.output("y", x);
    return lower(function);
  };
  // The second layer adds only the layout change of its weights.
  EXPECT_EQ(kernels_on(Unit::cube, stack(2)), 2);
  EXPECT_LE(kernels_on(Unit::vector, stack(2)), kernels_on(Unit::vector, stack(1)) + 1);
}

TEST(ConvProperty, MatchesItsReference) {
  const auto make = [](Trial& trial) {
    const DType dtype = trial.float_dtype();
    const int64_t groups = trial.between(1, 3);
    const int64_t channels = trial.between(0, 2) == 0 ? 1 : trial.between(2, 20);
    const Value x =
        trial.input({trial.between(1, 2), groups * channels, trial.between(5, 12), trial.between(5, 12)}, dtype);
    const int64_t filters = groups * trial.between(1, 18);
    const Value weights = trial.input({filters, channels, trial.between(1, 3), trial.between(1, 3)}, dtype);
    ConvOptions options{.strides = DimList{trial.between(1, 3), trial.between(1, 3)},
                        .pads = DimList{{trial.between(0, 2), trial.between(0, 2)}, {trial.between(0, 2), 0}},
                        .dilations = DimList{trial.between(1, 2), trial.between(1, 2)},
                        .groups = groups};
    if (trial.between(0, 1) == 0) options.bias = trial.input({filters}, dtype);
    return conv(trial.between(0, 2) == 0 ? pad(x, {1, 0, 0, 2}) : x, weights, options);
  };
  EXPECT_EQ(check_operator(make, {.trials = 40}), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
