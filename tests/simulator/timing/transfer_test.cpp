// Each cause of a transfer's cycles, worked out by hand on hand-written transfers.
#include <gmock/gmock.h>

#include <tilelab/simulate.hpp>

#include "helpers/round_machine.hpp"

namespace tilelab {
namespace {

/// Moves boxes of uint8 [64, 4096] on one core.
class Transfers : public testing::Test {
 protected:
  static MicroOp transfer(Opcode opcode, const Box& box, int buffer = 0, int64_t offset = 0) {
    const View view{buffer, DType::uint8, offset, box.shape, {(box.shape[1] + 31) / 32 * 32, 1}};
    if (opcode == Opcode::COPY_IN) return {.opcode = opcode, .dst = view, .tensor = 0, .box = box};
    return {.opcode = opcode, .a = view, .tensor = 1, .box = box};
  }

  /// Without the launch.
  int64_t cycles(const std::vector<MicroOp>& ops) const {
    const TensorType type({64, 4096}, DType::uint8);
    Program program{.machine = machine, .tensors = {{"x", type, true}, {"y", type}}, .kernels = {Kernel()}};
    for (int buffer = 0; buffer < 4; ++buffer) program.kernels[0].ub.push_back({"p", buffer * 32768, 32768});
    std::vector<Instruction> instructions;
    for (const MicroOp& op : ops) instructions.push_back({op});
    program.kernels[0].set_instructions(instructions);
    return time_program(program).cycles - 1100;
  }

  int64_t store_cycles(const Box& box) const { return cycles({transfer(Opcode::COPY_OUT, box)}) - 50; }

  Machine machine = test::round_machine();
};

TEST_F(Transfers, QueuedLoadsOverlapTheirLatency) {
  machine = machine.with("load.issue", 16);
  auto load = [row = int64_t{0}](int buffer, int64_t offset) mutable {
    return transfer(Opcode::COPY_IN, {{row++, 0}, {1, 128}}, buffer, offset);
  };
  EXPECT_EQ(cycles({load(0, 0), load(1, 0), load(2, 0)}), 3 * (16 + 4) + 100);
  EXPECT_EQ(cycles({load(0, 0), load(0, 128), load(0, 256)}), 3 * (16 + 4) + 100);
  EXPECT_EQ(cycles({load(0, 0), load(0, 0), load(0, 0)}), 3 * (16 + 4 + 100));
}

TEST_F(Transfers, BurstsPayForPartsOfLinesSectorsAndBlocks) {
  machine = machine.with("store.per_burst", 1)
                .with("store.per_partial_line", 10)
                .with("store.per_partial_sector", 100)
                .with("store.per_ragged_burst", 1000);
  EXPECT_EQ(store_cycles({{0, 512}, {8, 512}}), 8 * (8 + 1));
  EXPECT_EQ(store_cycles({{0, 64}, {8, 512}}), 8 * (8 + 11));
  EXPECT_EQ(store_cycles({{0, 0}, {8, 128}}), 8 * (2 + 11));
  EXPECT_EQ(store_cycles({{0, 32}, {8, 128}}), 8 * (2 + 111));
  EXPECT_EQ(store_cycles({{0, 0}, {8, 120}}), 8 * (2 + 1111));
}

TEST_F(Transfers, AnInstructionHoldsOnlySoManyBursts) {
  machine = machine.with("store.issue", 20).with("max_bursts", 3);
  EXPECT_EQ(store_cycles({{0, 0}, {8, 512}}), 3 * 20 + 8 * 8);
}

TEST_F(Transfers, MisalignmentSpendsTheSharedMemoryOnTheStartOfEachBurst) {
  machine = machine.with("memory_gb_per_s", 4).with("misaligned_rate", 0.5).with("misaligned_span", 1024);
  EXPECT_EQ(store_cycles({{0, 0}, {8, 2048}}), 8 * 2048 / 4);
  EXPECT_EQ(store_cycles({{0, 256}, {8, 2048}}), 8 * (2048 + 1024 / 2) / 4);
  EXPECT_EQ(store_cycles({{0, 32}, {8, 2048}}), 8 * (2048 + 1024 * 15 / 16) / 4);
  EXPECT_EQ(store_cycles({{0, 128}, {8, 128}}), 8 * 128 / 4);
}

}  // namespace
}  // namespace tilelab
