// Each way of spoiling a sound program raises its own fault.
#include <gmock/gmock.h>

#include <tilelab/simulate.hpp>

#include "helpers/support.hpp"

namespace tilelab {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// A sound program that copies x to y, for each test to spoil in one way.
class Faults : public testing::Test {
 protected:
  Result run() {
    program.kernels = {kernel};
    program.kernels[0].set_instructions({load, copy, store});
    return simulate(program, {{"x", input}});
  }

  void expect_fault(const std::string& place, const std::string& problem) {
    EXPECT_THAT(test::message_of<Fault>([&] { run(); }), AllOf(testing::StartsWith(place), HasSubstr(problem)));
  }
  void expect_fault_in(const std::string& opcode, const std::string& problem) {
    expect_fault("kernel 0 (mover), tile [0, 0]: fault in " + opcode + " ", problem);
  }
  void expect_refused_kernel(const std::string& problem) { expect_fault("kernel 0 (mover): fault: ", problem); }

  TensorType type{{2, 8}, DType::fp32};
  Tensor input = Tensor::arange(type);
  Box whole = Box::whole(type.shape());
  View first = View::dense(0, DType::fp32, type.shape());
  View second = View::dense(1, DType::fp32, type.shape());
  Instruction load{.op = {.opcode = Opcode::COPY_IN, .dst = first, .tensor = 0, .box = whole}, .tile = whole.origin};
  Instruction copy{.op = {.opcode = Opcode::COPY, .dst = second, .a = first}, .tile = whole.origin};
  Instruction store{.op = {.opcode = Opcode::COPY_OUT, .a = second, .tensor = 1, .box = whole}, .tile = whole.origin};
  Kernel kernel{.ops = {"mover"}, .ub = {{"first", 0, 64}, {"second", 64, 64}}};
  Program program{.tensors = {{"x", type, true}, {"y", type}}, .outputs = {{"y", 1}}};
};

TEST_F(Faults, TheSoundProgramRunsButHasNoReference) {
  const Result result = run();
  EXPECT_EQ(result.outputs.at("y").values(), input.values());
  EXPECT_FALSE(result.verified());
}

TEST_F(Faults, ADstThatPartlyOverlapsASource) {
  copy.op.a = first.slice(1, 0, 7);
  copy.op.dst = first.slice(1, 1, 7);
  expect_fault_in("COPY", "partly overlaps a source");
  copy.op = {.opcode = Opcode::ADD, .dst = first, .a = first, .b = first.slice(0, 0, 1).broadcast_to(first.shape)};
  expect_fault_in("ADD", "partly overlaps a source");
}

TEST_F(Faults, ADstMayBeASourceOrLieBetweenItsElements) {
  store.op.a = first;
  copy.op = {.opcode = Opcode::ADD, .dst = first, .a = first, .b = first};
  EXPECT_EQ(run().outputs.at("y").at({1, 7}), 30);
  copy.op = {.opcode = Opcode::COPY, .dst = first.slice(1, 0, 4), .a = first.slice(1, 4, 4)};
  EXPECT_EQ(run().outputs.at("y").at({1, 0}), 12);
}

TEST_F(Faults, ADstThatRepeatsElements) {
  for (const Dims& strides : {Dims{0, 1}, Dims{7, 1}, Dims{2, 1}}) {
    copy.op.dst.strides = strides;
    kernel.ub[1].bytes = 1024;
    expect_fault_in("COPY", "write some element twice");
  }
}

TEST_F(Faults, TwoCoresThatStoreTheSameBytesGetAWarning) {
  const auto warnings = [&](int64_t second_row) {
    Instruction own = store;
    own.op.a = second.slice(0, 0, 1);
    own.op.box = whole.with(0, 0, 1);
    Instruction other = own;
    other.core = 1;
    other.op.box = whole.with(0, second_row, second_row + 1);
    kernel.cores = 2;
    program.kernels = {kernel};
    program.kernels[0].set_instructions({own, other});
    return time_program(program).warnings;
  };
  EXPECT_THAT(warnings(0), testing::Contains(HasSubstr("cores 0 and 1 store the same bytes of \"y\"")));
  EXPECT_THAT(warnings(1), testing::IsEmpty());
}

TEST_F(Faults, ALoadOutsideItsTensor) {
  load.op.box.origin = {0, 1};
  expect_fault_in("COPY_IN", "x[0:2, 1:9]: it reaches outside the tensor");
}

TEST_F(Faults, AStoreOutsideItsTensor) {
  store.op.box.origin = {-1, 0};
  expect_fault_in("COPY_OUT", "it reaches outside the tensor");
}

TEST_F(Faults, AViewOutsideItsBuffer) {
  for (const int64_t offset : {-1, 1}) {
    copy.op.dst.offset = offset;
    expect_fault_in("COPY", "it reaches outside the 64 bytes of the UB buffer");
  }
}

TEST_F(Faults, AViewWithMoreElementsThanTheUb) {
  copy.op = {.opcode = Opcode::VEC_DUP, .dst = second.broadcast_to({1 << 20, 2, 8}), .number = 0};
  expect_fault_in("VEC_DUP", "more elements than the UB has bytes");
}

TEST_F(Faults, AMissingBuffer) {
  copy.op.a.buffer = 2;
  expect_fault_in("COPY", "the kernel has no UB buffer 2");
}

TEST_F(Faults, AMissingTensor) {
  load.op.tensor = 2;
  expect_fault_in("COPY_IN", "the program has no tensor 2");
}

TEST_F(Faults, ATransferThatChangesTheDtype) {
  load.op.dst.dtype = DType::int32;
  expect_fault_in("COPY_IN", "a transfer keeps the dtype");
}

TEST_F(Faults, AStoreToAnInput) {
  store.op.tensor = 0;
  expect_fault_in("COPY_OUT", "inputs are read-only");
}

TEST_F(Faults, ACoreThatWasNotStarted) {
  copy.core = 1;
  expect_fault_in("COPY", "it runs on core 1, but the kernel starts 1 core");
}

TEST_F(Faults, AReadOfUnwrittenUb) {
  load.op.box.shape = {2, 7};
  load.op.dst = first.slice(1, 0, 7);
  expect_fault_in("COPY", "that core 0 never wrote");
}

TEST_F(Faults, AReadOfAnotherCoresUb) {
  kernel.cores = 2;
  store.core = 1;
  expect_fault_in("COPY_OUT", "that core 1 never wrote");
}

TEST_F(Faults, AReadOfUnwrittenGlobalMemory) {
  load.op.tensor = 1;
  expect_fault_in("COPY_IN", "that were never written");
}

TEST_F(Faults, AMisalignedBuffer) {
  kernel.ub[1].offset = 80;
  expect_refused_kernel("starts at byte 80, off its 32-byte block");
}

TEST_F(Faults, ABufferOutsideTheUb) {
  kernel.ub[1].offset = program.machine.ub_bytes() - 32;
  expect_refused_kernel("lies outside the UB");
}

TEST_F(Faults, OverlappingBuffers) {
  kernel.ub[1].offset = 32;
  expect_refused_kernel("overlap");
}

TEST_F(Faults, MoreCoresThanTheMachineHas) {
  kernel.cores = program.machine.cores() + 1;
  expect_refused_kernel("it starts 49 cores, but may start 1 to 48");
}

}  // namespace
}  // namespace tilelab
