// Pad's modes and conventions, pad_to and ragged fillpad, and check_operator on wrong operators.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<double> padded_row(int64_t length, const DimList& pads, const PadOptions& options) {
  return evaluate({length}, [&](const Value& x) { return pad(x, pads, options); }).values();
}

TEST(PadModes, RepeatTheirPatternPastTheAxis) {
  EXPECT_THAT(padded_row(3, {5, 1}, {.mode = PadMode::reflect}), ElementsAre(1, 0, 1, 2, 1, 0, 1, 2, 1));
  EXPECT_THAT(padded_row(3, {5, 1}, {.mode = PadMode::symmetric}), ElementsAre(1, 2, 2, 1, 0, 0, 1, 2, 2));
  EXPECT_THAT(padded_row(3, {5, 1}, {.mode = PadMode::replicate}), ElementsAre(0, 0, 0, 0, 0, 0, 1, 2, 2));
  EXPECT_THAT(padded_row(3, {5, 1}, {.mode = PadMode::circular}), ElementsAre(1, 2, 0, 1, 2, 0, 1, 2, 0));
}

TEST(PadModes, ReadTheUncroppedAxisUnlessCircularOrOnnx) {
  EXPECT_THAT(padded_row(5, {-3, 3}, {.mode = PadMode::reflect}), ElementsAre(3, 4, 3, 2, 1));
  EXPECT_THAT(padded_row(5, {-3, 3}, {.mode = PadMode::reflect, .convention = PadConvention::onnx}),
              ElementsAre(3, 4, 3, 4, 3));
  EXPECT_THAT(padded_row(5, {-3, 3}, {.mode = PadMode::circular}), ElementsAre(3, 4, 3, 4, 3));
  EXPECT_THAT(message_of([] {
                padded_row(2, {-2, 1}, {.mode = PadMode::circular});
              }),
              AllOf(HasSubstr("after its crop"), HasSubstr("circular")));
}

TEST(PadModes, ReadEachElementOnceAndPayForReversal) {
  const auto report = [](PadMode mode) {
    Function function("row");
    function.output("y", pad(function.input("x", {1024}, DType::fp32), {0, 1024}, {.mode = mode}));
    return time_program(lower(function, {.tile = {2048}}));
  };
  const Report mirrored = report(PadMode::symmetric);
  const Report wrapped = report(PadMode::circular);
  EXPECT_EQ(mirrored.bytes_read, 4096);
  EXPECT_EQ(wrapped.bytes_read, 4096);
  // Both make two copies of 1,024 elements, but one of the mirror's is a gather in place of 16 repeats.
  const double gather = 1024 * Machine().get("vector.gather_per_element").value - 16;
  EXPECT_NEAR(static_cast<double>(mirrored.busy_cycles[Pipe::V] - wrapped.busy_cycles[Pipe::V]), gather, 1);
}

TEST(PadConventions, SpellTheSamePad) {
  const auto padded = [](const DimList& pads, const PadOptions& options) {
    return evaluate({2, 3}, [&](const Value& x) { return pad(x, pads, options); });
  };
  const Tensor pairs = padded({{1, 2}, {3, 4}}, {});
  ASSERT_EQ(pairs.shape(), (Shape{5, 10}));
  EXPECT_EQ(pairs.at({2, 5}), 5);
  EXPECT_EQ(padded({3, 4, 1, 2}, {}).values(), pairs.values());
  EXPECT_EQ(padded({1, 3, 2, 4}, {.convention = PadConvention::onnx}).values(), pairs.values());
  EXPECT_EQ(padded({3, 1, 4, 2}, {.convention = PadConvention::onnx, .axes = DimList{-1, 0}}).values(), pairs.values());
  EXPECT_EQ(padded({1, 2, 3, 4}, {.convention = PadConvention::tosa}).values(), pairs.values());
  EXPECT_THAT(message_of([&] {
                padded({0, 0, -1, 0}, {.convention = PadConvention::tosa});
              }),
              AllOf(HasSubstr("-1 on axis 1"), HasSubstr("symbol")));
  EXPECT_THAT(message_of([&] { padded({1, 1}, {.axes = DimList{0}}); }), HasSubstr("onnx"));
}

TEST(PadTo, PadsOrCropsTheEnds) {
  EXPECT_THAT(evaluate({2, 3},
                       [](const Value& x) {
                         return pad_to(x, {3, 2}, {.value = 9});
                       })
                  .values(),
              ElementsAre(0, 1, 3, 4, 9, 9));
}

TEST(Symbols, OneFunctionIsLoweredForAnyBinding) {
  Function function("dynamic");
  function.output("y", fillpad(function.input("x", {"h", 16}, DType::bf16, {.padded_shape = DimList{32, 16}})));
  const auto count = [&](int64_t h, Opcode opcode) {
    return time_program(lower(function, {.tile = {16, 16}}, {}, {.symbols = {{"h", h}}})).micro_ops[opcode];
  };
  EXPECT_EQ(count(32, Opcode::COPY), 2);
  EXPECT_EQ(count(17, Opcode::FILLPAD), 1);
  EXPECT_EQ(count(0, Opcode::VEC_DUP), 2);
  EXPECT_THAT(message_of([&] { lower(function); }), HasSubstr("option symbols h=N"));
}

TEST(FillPad, MasksARaggedBatch) {
  const auto masked = [](const Value& x) {
    return fillpad(x, {.value = -1, .axes = DimList{1}, .lengths = DimList{2, 0, 3}});
  };
  EXPECT_THAT(evaluate({3, 3}, masked).values(), ElementsAre(0, 1, -1, -1, -1, -1, 6, 7, 8));
}

TEST(PadProperty, MatchesItsReferenceInEveryMode) {
  EXPECT_EQ(check_operator([](Trial& trial) { return random_pad(trial, trial.input()); }), std::nullopt);
}

TEST(FillPadProperty, MatchesItsReference) {
  EXPECT_EQ(check_operator([](Trial& trial) { return random_fillpad(trial, trial.input()); }, {.trials = 100}),
            std::nullopt);
}

TEST(CheckOperator, BlamesTheOperatorForWhatItThrows) {
  auto broken = std::make_shared<Operator>(*builtin_operators().find("pad"));
  broken->bind = [right = broken->bind](const Call& call) {
    Operation operation = right(call);
    operation.expand = [](Tile&) -> View { throw std::out_of_range("no such entry"); };
    return operation;
  };
  const auto failure = check_operator([&](Trial& trial) {
    return call(broken, {trial.input()}, {{"pads", DimList{1, 1}}});
  });
  EXPECT_THAT(failure.value_or(""),
              AllOf(HasSubstr("on the tile ["), HasSubstr("the operator threw an exception: no such entry")));
}

TEST(CheckOperator, ReportsAWrongOperatorWithItsSeed) {
  auto wrong = std::make_shared<Operator>(*builtin_operators().find("pad"));
  wrong->bind = [right = wrong->bind](const Call& call) {
    Operation operation = right(call);
    operation.reference = [](std::span<const Tensor>, Tensor&) {};
    return operation;
  };
  const auto failure = check_operator(
      [&](Trial& trial) {
        return call(wrong, {trial.input()}, {{"pads", DimList{1, 1}}});
      },
      {.seed = 7});
  EXPECT_THAT(failure.value_or(""), AllOf(HasSubstr("wrong; y["), HasSubstr("tile"), HasSubstr(".seed = 7")));
}

}  // namespace
}  // namespace tilelab::test
