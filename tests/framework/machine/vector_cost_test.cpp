// The terms of a vector micro-op's cost, each worked out by hand.
#include <gmock/gmock.h>

#include "helpers/round_machine.hpp"
#include "machine/cost.hpp"

namespace tilelab {
namespace {

/// An ADD takes 20 cycles and 2 for each repeat of 256 bytes.
double add_cycles(const View& a, const View& b) {
  const Machine machine = test::round_machine()
                              .with("instructions.ADD.startup", 20)
                              .with("instructions.ADD.per_repeat", 2)
                              .with("vector.partial_row", 7)
                              .with("vector.bf16_conversion", 3)
                              .with("vector.row_broadcast", 5);
  return internal::vector_cost(machine.model(),
                               {.opcode = Opcode::ADD, .dst = View::dense(2, a.dtype, a.shape), .a = a, .b = b})
      .cycles;
}

TEST(VectorCost, APartFilledRowCostsAWholeRepeatAndSomeCyclesOnce) {
  const View whole = View::dense(0, DType::fp32, {10, 128});
  const View ragged = View::dense(0, DType::fp32, {10, 72});
  EXPECT_EQ(add_cycles(whole, whole), 20 + 2 * 20);
  EXPECT_EQ(add_cycles(ragged, ragged), 20 + 2 * 20 + 7);
}

TEST(VectorCost, Bf16RunsInFp32LanesAndConvertsEachOperand) {
  const View view = View::dense(0, DType::bf16, {10, 128});
  EXPECT_EQ(add_cycles(view, view), 20 + (2 + 3 * 3) * 20);
}

TEST(VectorCost, SpreadingOneElementOverARowCostsEachRepeat) {
  const View view = View::dense(0, DType::fp32, {10, 128});
  EXPECT_EQ(add_cycles(view, View::dense(1, DType::fp32, {10, 1}).broadcast_to(view.shape)), 20 + (2 + 5) * 20);
}

}  // namespace
}  // namespace tilelab
