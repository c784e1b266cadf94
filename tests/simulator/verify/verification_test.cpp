// What a verifying run reports, and what it refuses to claim.
#include <gmock/gmock.h>

#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>

#include "helpers/copy_operator.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Copies int32 [8, 8] in four tiles on four cores, but zeroes the last row of the last tile.
Program wrong_copy() {
  Operator op = test::copy_operator();
  op.bind = [](const Call& use) {
    Operation operation = test::bind_copy(use);
    operation.expand = [right = operation.expand](Tile& tile) {
      const View result = right(tile);
      if (tile.box().origin[0] == 6) tile.fill(result.slice(0, 1, 1), 0);
      return result;
    };
    return operation;
  };
  Function function("wrong");
  function.output("y", call(std::make_shared<const Operator>(op), {function.input("x", {8, 8}, DType::int32)}));
  return lower(function, {.tile = {2, 8}, .cores = 4});
}

TEST(Verification, AWrongOperatorIsAMismatchThatNamesItsTileAndCore) {
  const Result result = simulate(wrong_copy(), {{"x", Tensor::arange({{8, 8}, DType::int32})}});
  EXPECT_FALSE(result.verified());
  ASSERT_EQ(result.mismatches.size(), 1U);
  const Mismatch& mismatch = result.mismatches[0];
  EXPECT_EQ(mismatch.tensor, "y");
  EXPECT_THAT(mismatch.outputs, testing::ElementsAre("y"));
  EXPECT_EQ(mismatch.count, 8);
  ASSERT_FALSE(mismatch.first.empty());
  int64_t column = 0;
  for (const WrongElement& element : mismatch.first) {
    EXPECT_EQ(element.index, (Dims{7, column}));
    EXPECT_EQ(element.got, 0U);
    EXPECT_EQ(element.expected, static_cast<Bits>(56 + column++));
    EXPECT_EQ(element.tile, (Dims{6, 0}));
    EXPECT_EQ(element.core, 3);
  }
}

TEST(Verification, ARunThatWasNotComparedIsNotVerified) {
  const Result result = simulate(wrong_copy(), {{"x", Tensor::arange({{8, 8}, DType::int32})}}, {.verify = false});
  EXPECT_TRUE(result.mismatches.empty());
  EXPECT_FALSE(result.verified());
}

TEST(Verification, InputsMustBeThoseOfTheProgram) {
  const auto refusal = [](const Tensors& inputs) { return test::message_of([&] { simulate(wrong_copy(), inputs); }); };
  EXPECT_THAT(refusal({}), HasSubstr("inputs"));
  EXPECT_THAT(refusal({{"x", Tensor::arange({{8, 9}, DType::int32})}}),
              AllOf(HasSubstr("[8, 8]"), HasSubstr("[8, 9]")));
  EXPECT_THAT(refusal({{"x", Tensor::arange({{8, 8}, DType::fp32})}}), AllOf(HasSubstr("int32"), HasSubstr("fp32")));
}

}  // namespace
}  // namespace tilelab
