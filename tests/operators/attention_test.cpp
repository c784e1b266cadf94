// Attention on a cube core and its two vector cores.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"

namespace tilelab::test {
namespace {

Function self_attention(const Shape& shape, bool causal) {
  Function function("attention");
  const Value q = function.input("q", shape, DType::fp16);
  const Value k = function.input("k", shape, DType::fp16);
  function.output("y", attention(q, k, function.input("v", shape, DType::fp16), {.causal = causal}));
  return function;
}

TEST(Attention, EqualScoresAverageTheValuesThatAQuerySees) {
  const auto running_mean = [](const Value& x) {
    const Value v = cast(x, DType::fp16);
    return attention(v * 0, v, v, {.causal = true});
  };
  EXPECT_THAT(evaluate({1, 1, 4, 1}, running_mean).values(), ::testing::ElementsAre(0, 0.5, 1, 1.5));
}

TEST(Attention, StoresNoScoresAndSkipsMaskedTiles) {
  const Shape shape = {2, 24, 4096, 128};
  const Report whole = time_program(lower(self_attention(shape, false)));
  ASSERT_EQ(whole.kernels.size(), 1);
  EXPECT_EQ(whole.kernels[0].unit, Unit::mixed);
  EXPECT_EQ(whole.bytes_written, volume(shape) * 2);
  EXPECT_LT(time_program(lower(self_attention(shape, true))).cycles, whole.cycles * 2 / 3);
}

TEST(Attention, IsRightUnderTheTargetPto) {
  const TensorType type{{1, 2, 33, 40}, DType::fp16};
  const Program program = lower(self_attention(type.shape(), true), {}, Machine().for_target("pto"));
  const Result result = simulate(
      program, {{"q", Tensor::random(type, 1)}, {"k", Tensor::random(type, 2)}, {"v", Tensor::random(type, 3)}});
  EXPECT_TRUE(result.verified());
}

TEST(AttentionProperty, MatchesItsReference) {
  const auto make = [](Trial& trial) {
    const DType dtype = trial.float_dtype();
    const int64_t heads = trial.between(1, 2);
    const int64_t width = trial.between(1, 48);
    const int64_t keys = trial.between(1, 90);
    const int64_t queries = trial.between(0, 2) == 0 ? 1 : trial.between(2, 50);
    const Value q = trial.input({1, heads * trial.between(1, 3), queries, width}, dtype);
    const Value k = trial.input({1, heads, keys, width}, dtype);
    const Value v = trial.input({1, heads, keys, width}, dtype);
    AttentionOptions options{.causal = trial.between(0, 1) == 1};
    if (trial.between(0, 2) == 0) options.mask = trial.input({queries, keys}, dtype);
    return attention(q, k, v, options);
  };
  EXPECT_EQ(check_operator(make, {.trials = 30}), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
