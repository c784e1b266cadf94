// The terms of a vector micro-op's cost, each worked out by hand.
#include <gmock/gmock.h>

#include "helpers/round_machine.hpp"
#include "machine/cost.hpp"

namespace tilelab {
namespace {

/// An ADD takes 20 cycles and 2 for each repeat of 256 bytes, and a COPY 10 and 1.
class VectorCost : public testing::Test {
 protected:
  internal::Cost cost(Opcode opcode, View dst, const View& a, const View& b = {}) const {
    dst.buffer = 2;
    return internal::vector_cost(machine.model(), {.opcode = opcode, .dst = dst, .a = a, .b = b});
  }
  double add_cycles(const View& a, const View& b) const { return cost(Opcode::ADD, a, a, b).cycles; }

  Machine machine = test::round_machine()
                        .with("instructions.ADD.startup", 20, Source::measured)
                        .with("instructions.ADD.per_repeat", 2, Source::measured)
                        .with("vector.partial_row", 7)
                        .with("vector.bf16_conversion", 3)
                        .with("vector.row_broadcast", 5)
                        .with("vector.gather_per_element", 0.25);
  View rows = View::dense(0, DType::fp32, {16, 128});
};

TEST_F(VectorCost, APartFilledRowCostsAWholeRepeatAndSomeCyclesOnce) {
  EXPECT_EQ(add_cycles(rows, rows), 20 + 2 * 32);
  EXPECT_EQ(add_cycles(rows.slice(1, 0, 72), rows.slice(1, 0, 72)), 20 + 2 * 32 + 7);
}

TEST_F(VectorCost, RowsOfOneBlockShareRepeats) {
  EXPECT_EQ(add_cycles(rows.slice(1, 0, 5), rows.slice(1, 0, 5)), 20 + 2 * 2);
}

TEST_F(VectorCost, Bf16RunsInFp32LanesAndConvertsEachOperand) {
  rows.dtype = DType::bf16;
  EXPECT_EQ(add_cycles(rows, rows), 20 + (2 + 3 * 3) * 32);
}

TEST_F(VectorCost, OneElementARowIsSpreadOverABlockFirst) {
  EXPECT_EQ(add_cycles(rows, View::dense(1, DType::fp32, {16, 1}).broadcast_to(rows.shape)), 20 + 2 * 32 + 5 * 2);
}

TEST_F(VectorCost, AnOperandOutOfPhaseIsGathered) {
  EXPECT_EQ(add_cycles(rows.slice(1, 0, 64), rows.slice(1, 8, 64)), 20 + 2 * 16);
  EXPECT_EQ(add_cycles(rows.slice(1, 0, 64), rows.slice(1, 9, 64)), 20 + 2 * 16 + 1024 / 4);
}

TEST_F(VectorCost, EverySecondElementIsPickedIfThePatternStartsOnABlock) {
  machine = machine.with("vector.pick_per_repeat", 3);
  const View half = View::dense(0, DType::fp32, {16, 64});
  View odd{0, DType::fp32, 1, half.shape, {256, 2}};
  EXPECT_EQ(cost(Opcode::COPY, half, odd).cycles, 10 + 3 * 32);
  EXPECT_EQ(add_cycles(half, odd), 20 + 2 * 16 + 3 * 32);
  odd.offset = 3;
  EXPECT_EQ(cost(Opcode::COPY, half, odd).cycles, 10 + 1024 / 4);
}

TEST_F(VectorCost, TransposingRunsAtTheRateOfItsInstructionOnWholeSquares) {
  const View turned = rows.slice(1, 0, 40).permuted({1, 0});
  EXPECT_EQ(cost(Opcode::COPY, View::dense(0, DType::fp32, {40, 16}), turned).cycles, 10 + 48 * 16 * 4 / 256);
}

TEST_F(VectorCost, ADtypeHasItsOwnCostOrBorrowsOneAsAssumed) {
  EXPECT_EQ(cost(Opcode::ADD, rows, rows, rows).assumed, 0);
  rows.dtype = DType::uint32;
  EXPECT_EQ(cost(Opcode::ADD, rows, rows, rows).assumed, 20 + 2 * 32);
  machine = machine.with("instructions.ADD.uint32.per_repeat", 6, Source::measured);
  EXPECT_EQ(add_cycles(rows, rows), 20 + 6 * 32);
  EXPECT_EQ(cost(Opcode::ADD, rows, rows, rows).assumed, 20);
}

}  // namespace
}  // namespace tilelab
