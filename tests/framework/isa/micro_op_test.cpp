// Views, the opcode table, and the validation of micro-ops.
#include <gmock/gmock.h>

#include <tilelab/program.hpp>

#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<int64_t> view_offsets(const View& view) {
  std::vector<int64_t> offsets;
  for_each_index(view.shape, [&](const Dims& index) { offsets.push_back(view.offset_of(index)); });
  return offsets;
}

TEST(View, RearrangesElementsWithoutMovingThem) {
  const View view = View::dense(0, DType::fp32, {2, 3});
  EXPECT_THAT(view_offsets(view.slice(1, 1, 2)), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(view_offsets(view.reversed(1)), ElementsAre(2, 1, 0, 5, 4, 3));
  EXPECT_THAT(view_offsets(view.permuted({1, 0})), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(view_offsets(view.slice(1, 2, 1).broadcast_to({2, 2})), ElementsAre(2, 2, 5, 5));
  EXPECT_TRUE(view.reshaped({3, 2}).is_dense());
  EXPECT_FALSE(view.slice(1, 1, 2).is_dense());
}

TEST(MicroOp, TheOpcodeTableIsInOrder) {
  ASSERT_EQ(all_opcodes().back().opcode, Opcode::IMG2COL);
  for (const OpcodeInfo& kind : all_opcodes()) EXPECT_EQ(&info(kind.opcode), &kind) << kind.name;
}

TEST(MicroOp, ValidationNamesTheBrokenRule) {
  const View wide = View::dense(0, DType::int32, {2, 8});
  const View slim = View::dense(1, DType::int32, {2, 4});
  const auto refusal = [](const MicroOp& op) { return message_of([&] { validate(op); }); };
  EXPECT_NO_THROW(validate({.opcode = Opcode::PAD, .dst = wide, .a = slim, .number = 0, .at = {0, 4}}));
  EXPECT_THAT(refusal({.opcode = Opcode::PAD, .dst = wide, .a = slim, .number = 0, .at = {0, 5}}),
              HasSubstr("PAD places [2, 4] at [0, 5], which must lie inside"));
  EXPECT_EQ(refusal({.opcode = Opcode::VEC_DUP, .dst = wide}), "VEC_DUP needs `number`.");
  EXPECT_EQ(refusal({.opcode = Opcode::COPY, .dst = wide, .a = slim}), "COPY needs `a` of shape [2, 8], not [2, 4].");
  EXPECT_EQ(refusal({.opcode = Opcode::COPY, .dst = wide, .a = View::dense(1, DType::int8, {2, 8})}),
            "COPY needs `dst` of dtype int8, not int32.");
  EXPECT_EQ(refusal({.opcode = Opcode::ADD, .dst = wide, .a = wide}), "ADD needs one of `b` and `number`.");
  EXPECT_EQ(refusal({.opcode = Opcode::EXP, .dst = wide, .a = wide}), "EXP takes fp32, fp16 or bf16, not int32.");
  EXPECT_THAT(refusal({.opcode = Opcode::ROW_SUM, .dst = slim, .a = wide}), HasSubstr("`dst` of shape [2, 1]"));
}

TEST(MicroOp, AKernelSaysWhichInstructionIsMalformed) {
  const Instruction good{.op = {.opcode = Opcode::VEC_DUP, .dst = View::dense(0, DType::fp32, {8}), .number = 0}};
  Kernel kernel;
  EXPECT_EQ(message_of([&] { kernel.set_instructions({good, Instruction{}}); }), "instructions[1]: COPY needs `dst`.");
}

}  // namespace
}  // namespace tilelab
