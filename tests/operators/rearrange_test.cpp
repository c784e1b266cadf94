// Transpose, permute, reshape and to_layout.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Transpose, LeavesNoSlackOnABatchAxis) {
  const Tensor x = Tensor::random({{1, 5, 10, 32}, DType::bf16, Layout::tile, Shape{32, 5, 32, 32}});
  const Tensor y = evaluate(x, [](const Value& value) { return transpose(value, 0, 1, -2); });
  ASSERT_EQ(to_string(y.type()), "bf16 [5, 1, 10[32], 32] tile");
  for_each_index(y.type().padded_shape(), [&](const Dims& at) {
    ASSERT_EQ(y.at(at), at[2] < 10 ? x.at({0, at[0], at[2], at[3]}) : -2) << at;
  });
}

TEST(Permute, TakesEachResultAxisFromTheAxisItNames) {
  const Tensor y = evaluate({2, 3, 4}, [](const Value& x) { return permute(x, {2, 0, 1}); });
  ASSERT_EQ(y.shape(), (Shape{4, 2, 3}));
  for_each_index(y.shape(), [&](const Dims& at) { EXPECT_EQ(y.at(at), at[1] * 12 + at[2] * 4 + at[0]); });
  EXPECT_THAT(message_of([] {
                evaluate({2, 3}, [](const Value& x) { return permute(x, {0}); });
              }),
              HasSubstr("permutation"));
}

TEST(ToLayout, ReallyStoresBlocks) {
  const Tensor y = evaluate({33, 40}, [](const Value& x) { return to_layout(x, Layout::tile); });
  const Tensor storage = y.viewed_as({{64 * 64}, DType::fp32});
  EXPECT_EQ(storage.at({32}), 40);         // the second row of the first block
  EXPECT_EQ(storage.at({1024}), 32);       // the second block starts at column 32
  EXPECT_EQ(storage.at({2048}), 32 * 40);  // the third at row 32
}

TEST(Reshape, CostsNothingUnlessElementsMustMove) {
  const auto cycles = [](const TensorType& type, const DimList& shape) {
    Function function("reshape");
    function.output("y", reshape(function.input("x", type), shape));
    return time_program(lower(function)).cycles;
  };
  EXPECT_EQ(cycles({{4, 6}, DType::bf16}, {3, -1}), 0);
  EXPECT_EQ(cycles({{4, 6, 10, 40}, DType::bf16, Layout::tile}, {24, 10, 40}), 0);
  EXPECT_GT(cycles({{4, 6}, DType::bf16, Layout::row_major, Shape{4, 8}}, {3, -1}), 0);
  EXPECT_THAT(message_of([&] {
                cycles({{3, 5}, DType::bf16}, {4, -1});
              }),
              AllOf(HasSubstr("15"), HasSubstr("[4, -1]")));
}

TEST(Reshape, SkipsTheSlack) {
  const Tensor x = Tensor::arange({{2, 3}, DType::int8, Layout::tile});
  EXPECT_THAT(evaluate(x,
                       [](const Value& value) {
                         return reshape(value, {3, 2});
                       },
                       {.tile = {2, 1}})
                  .values(),
              ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(RearrangeProperty, MatchesItsReference) {
  EXPECT_EQ(check_operator([](Trial& trial) { return random_rearrangement(trial, trial.input()); }), std::nullopt);
}

}  // namespace
}  // namespace tilelab::test
