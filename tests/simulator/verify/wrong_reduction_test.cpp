// Reductions that lose terms are caught, however long they are and however their data ties.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

namespace tilelab {
namespace {

/// The built-in reduction `name` over all axes, which passes over the tiles that `is_lost` picks.
Value lossy(const std::string& name, const Value& input, const std::function<bool(const Box&)>& is_lost) {
  Operator op = *builtin_operators().find(name);
  op.bind = [bind = op.bind, is_lost](const Call& use) {
    Operation operation = bind(use);
    auto& combine = operation.reduction->combine;
    combine = [right = combine, is_lost](Tile& tile, const View& accumulator, const View& terms) {
      if (!is_lost(tile.box())) right(tile, accumulator, terms);
    };
    operation.access.clear();  // so that each tile is expanded on its own
    return operation;
  };
  return call(std::make_shared<const Operator>(op), {input});
}

bool verifies(const std::string& name, DType dtype, int64_t tile, const std::function<bool(const Box&)>& is_lost) {
  const TensorType type({200'000}, dtype);
  Function function("sum");
  function.output("y", lossy(name, function.input("x", type), is_lost));
  return simulate(lower(function, {.tile = {tile}}), {{"x", Tensor::random(type)}}).verified();
}

TEST(WrongReduction, ASumThatLosesOneTileIsAMismatch) {
  for (const char* name : {"reduce_sum", "reduce_mean"}) {
    for (const DType dtype : {DType::fp32, DType::fp16, DType::bf16}) {
      SCOPED_TRACE(testing::Message() << name << " " << to_string(dtype));
      EXPECT_TRUE(verifies(name, dtype, 8000, [](const Box&) { return false; }));
      // The last tile has one element, which is far below the rounding of the whole sum.
      EXPECT_FALSE(verifies(name, dtype, 2857, [](const Box& tile) { return tile.end(0) == 200'000; }));
      EXPECT_FALSE(verifies(name, dtype, 8000, [](const Box& tile) { return tile.origin[0] == 16'000; }));
    }
  }
}

TEST(WrongReduction, ASumThatLosesHalfOrAllIsAMismatch) {
  EXPECT_FALSE(verifies("reduce_sum", DType::fp32, 8000, [](const Box& tile) { return tile.origin[0] % 16'000 == 0; }));
  EXPECT_FALSE(verifies("reduce_sum", DType::fp32, 8000, [](const Box&) { return true; }));
}

TEST(WrongReduction, CheckOperatorCatchesAMaximumThatSkipsHalf) {
  const auto skipping = [](Trial& trial) {
    // 20,000 random int8 elements hold the highest value dozens of times in each half.
    return lossy("reduce_max", trial.input({20'000}, DType::int8),
                 [](const Box& tile) { return tile.origin[0] >= 10'000; });
  };
  EXPECT_THAT(check_operator(skipping, {.trials = 20}), testing::Optional(testing::HasSubstr("wrong")));
}

}  // namespace
}  // namespace tilelab
