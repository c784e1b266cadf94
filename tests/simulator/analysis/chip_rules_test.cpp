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

TEST(ChipRules, EstimatesAndGatheredBytesAreNamed) {
  const View halves = View::dense(0, DType::fp16, {64});
  const View bytes = View::dense(0, DType::int8, {64});
  const View integers = View::dense(0, DType::int32, {64});
  EXPECT_THAT(violations({{.opcode = Opcode::RSQRT, .dst = halves, .a = halves}}), ElementsAre(HasSubstr("3e-3")));
  EXPECT_THAT(violations({{.opcode = Opcode::COPY, .dst = bytes.slice(0, 64, 64), .a = bytes.reversed(0)}}),
              ElementsAre(HasSubstr("gathers bytes")));
  EXPECT_THAT(violations({{.opcode = Opcode::LESS,
                           .dst = View::dense(0, DType::boolean, {64}).slice(0, 512, 64),
                           .a = integers,
                           .b = integers}}),
              ElementsAre(HasSubstr("no LESS in int32")));
}

TEST(ChipRules, AGatherNeedsRoomForItsOffsets) {
  const auto with_buffer = [](int64_t bytes) {
    const View row = View::dense(0, DType::fp16, {1024});
    Program program{.kernels = {{.ub = {{"p", 0, bytes}}}}};
    program.kernels[0].set_instructions(
        {{{.opcode = Opcode::COPY, .dst = row.slice(0, 1024, 1024), .a = row.reversed(0)}}});
    return time_program(program).violations;
  };
  EXPECT_THAT(with_buffer(188'160 - 4096), IsEmpty());
  EXPECT_THAT(with_buffer(188'160 - 4064), ElementsAre(HasSubstr("4,096 bytes of UB for its offsets")));
}

}  // namespace
}  // namespace tilelab
