// Hand-written transfers that break each of the chip's rules, beside ones that obey them.
#include <gmock/gmock.h>

#include <tilelab/simulate.hpp>

namespace tilelab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Of fp16 [4, 100], which `x` and `y` both are.
MicroOp transfer(Opcode opcode, const Shape& shape, int64_t pitch, int64_t offset = 0) {
  const View view{0, DType::fp16, offset, shape, {pitch, 1}};
  if (opcode == Opcode::COPY_IN) return {.opcode = opcode, .dst = view, .tensor = 0, .box = Box::whole(shape)};
  return {.opcode = opcode, .a = view, .tensor = 1, .box = Box::whole(shape)};
}

std::vector<std::string> violations(const std::vector<MicroOp>& ops) {
  const TensorType type({4, 100}, DType::fp16);
  Program program{.tensors = {{"x", type, true}, {"y", type}}, .kernels = {{.ub = {{"p", 0, 1024}}}}};
  std::vector<Instruction> instructions;
  for (const MicroOp& op : ops) instructions.push_back({op});
  program.kernels[0].set_instructions(instructions);
  return time_program(program).violations;
}

TEST(ChipRules, AStoresBurstsStartOnBlocks) {
  EXPECT_THAT(violations({transfer(Opcode::COPY_OUT, {4, 7}, 16)}), IsEmpty());
  EXPECT_THAT(violations({transfer(Opcode::COPY_OUT, {4, 100}, 100)}), IsEmpty());
  EXPECT_THAT(violations({transfer(Opcode::COPY_OUT, {4, 7}, 7)}),
              ElementsAre(HasSubstr("rows of 14 bytes a pitch of 32")));
}

TEST(ChipRules, ALoadsBurstsShareNoBlock) {
  EXPECT_THAT(violations({transfer(Opcode::COPY_IN, {4, 7}, 16, 5)}), IsEmpty());
  EXPECT_THAT(violations({transfer(Opcode::COPY_IN, {4, 7}, 16, 10)}), ElementsAre(HasSubstr("share a block")));
}

TEST(ChipRules, ALoadSpoilsTheRestOfItsBlocksUntilTheyAreWrittenAgain) {
  const MicroOp store = transfer(Opcode::COPY_OUT, {4, 16}, 16);
  const MicroOp fill{.opcode = Opcode::VEC_DUP, .dst = store.a.slice(1, 7, 9), .number = 0};
  const MicroOp load = transfer(Opcode::COPY_IN, {4, 7}, 16);
  EXPECT_THAT(violations({load, fill, store}), IsEmpty());
  EXPECT_THAT(violations({fill, load, store}), ElementsAre(HasSubstr("a load overwrote")));
}

}  // namespace
}  // namespace tilelab
