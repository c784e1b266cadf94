// Matrix products: their values, their schedules, and the power of their verification.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Function plain_matmul(int64_t m, int64_t n, int64_t k, DType dtype = DType::fp16) {
  Function function("product");
  const Value a = function.input("a", {m, k}, dtype);
  function.output("y", matmul(a, function.input("b", {k, n}, dtype)));
  return function;
}

std::map<std::string, Tensor> random_inputs_of(const Program& program) {
  std::map<std::string, Tensor> inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::random(tensor.type, inputs.size()));
  }
  return inputs;
}

TEST(Matmul, MultipliesAndAddsItsBias) {
  const auto gram = [](const Value& x) { return matmul(x, x, {.transpose_b = true}); };
  EXPECT_THAT(evaluate({2, 3}, gram).values(), ElementsAre(5, 14, 14, 50));
  const auto biased = [](const Value& x) {
    return matmul(x, x, {.bias = reshape(slice(x, {1, 0}, {2, 2}), {2}), .transpose_a = true});
  };
  EXPECT_THAT(evaluate({2, 2}, biased).values(), ElementsAre(6, 9, 8, 13));
}

TEST(Matmul, SumsInt8InInt32) {
  const Tensor x = Tensor::from_values({{1, 3}, DType::int8}, {-128, 127, 100});
  const Tensor y = evaluate(x, [](const Value& v) { return matmul(v, v, {.transpose_b = true}); });
  EXPECT_EQ(y.dtype(), DType::int32);
  EXPECT_THAT(y.values(), ElementsAre(42'513));
}

TEST(Matmul, TakesInATransposeAReluAndACast) {
  Function function("folded");
  const Value a = function.input("a", {96, 200}, DType::fp16);
  const Value b = function.input("b", {80, 200}, DType::fp16);
  function.output("y", cast(relu(matmul(a, transpose(b, 0, 1), {.dtype = DType::fp32})), DType::bf16));
  const Program program = lower(function);
  ASSERT_EQ(program.kernels.size(), 1);
  EXPECT_EQ(program.kernels[0].unit(), Unit::cube);
  EXPECT_TRUE(simulate(program, random_inputs_of(program)).verified());
}

TEST(Matmul, AThinProductSplitsK) {
  const Report report = time_program(lower(plain_matmul(16, 16, 65'536)));
  EXPECT_GT(report.kernels.at(0).split_k, 1);
  EXPECT_EQ(report.macs, 16 * 16 * 65'536);
}

TEST(Matmul, ATileThatDoesNotFitNamesItsMemory) {
  const std::string refusal = message_of([] { lower(plain_matmul(1024, 1024, 1024), {.tile = {256, 256, 64}}); });
  EXPECT_THAT(refusal, AllOf(HasSubstr("L0C"), HasSubstr("262,144")));
}

TEST(Matmul, ASavedProgramGivesTheSameValuesAndCycles) {
  const Program program = lower(plain_matmul(40, 50, 100), {.tile = {32, 32, 32}, .l1_depth = 2});
  const TempFolder folder;
  save_program(folder.path() / "p.jsonl", program);
  const auto inputs = random_inputs_of(program);
  const Result first = simulate(program, inputs);
  const Result again = simulate(load_program(folder.path() / "p.jsonl"), inputs);
  EXPECT_EQ(again.report.cycles, first.report.cycles);
  EXPECT_EQ(again.outputs.at("y").values(), first.outputs.at("y").values());
}

/// Whether a product still verifies after `plant` has changed its micro-ops.
bool verifies_with(DType dtype, const std::function<void(std::vector<Instruction>&)>& plant) {
  Program program = lower(plain_matmul(32, 32, 4096, dtype), {.tile = {32, 32, 32}, .cores = 1, .l1_depth = 1});
  std::vector<Instruction> instructions;
  program.kernels.at(0).for_each_instruction([&](const Instruction& instruction) {
    instructions.push_back(instruction);
    return true;
  });
  plant(instructions);
  program.kernels[0].set_instructions(instructions);
  return simulate(program, random_inputs_of(program)).verified();
}

TEST(Matmul, VerificationFindsALostTileAndASwappedFractal) {
  const auto first_mmad = [](std::vector<Instruction>& instructions) {
    return std::ranges::find_if(instructions, [](const Instruction& one) { return one.op.opcode == Opcode::MMAD; });
  };
  const auto lose_tile = [&](std::vector<Instruction>& instructions) { instructions.erase(first_mmad(instructions)); };
  const auto swap_fractals = [&](std::vector<Instruction>& instructions) {
    View& source = std::prev(first_mmad(instructions))->op.a;
    source.offset += source.strides[0];
    source.strides[0] = -source.strides[0];
  };
  for (const DType dtype : {DType::fp16, DType::bf16, DType::fp32, DType::int8}) {
    EXPECT_TRUE(verifies_with(dtype, [](std::vector<Instruction>&) {})) << to_string(dtype);
    EXPECT_FALSE(verifies_with(dtype, lose_tile)) << to_string(dtype);
    EXPECT_FALSE(verifies_with(dtype, swap_fractals)) << to_string(dtype);
  }
}

TEST(MatmulProperty, MatchesItsReferenceUnderAnySchedule) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    const DType dtype = seed % 5 == 0 ? DType::int8 : trial.float_dtype();
    const Shape sizes = {trial.between(1, 70), trial.between(1, 70), trial.between(1, 150)};
    MatmulOptions options{.transpose_a = trial.between(0, 1) == 1, .transpose_b = trial.between(0, 1) == 1};
    const auto operand = [&](int64_t batch, int64_t rows, int64_t columns, bool is_transposed) {
      return trial.input(is_transposed ? Shape{batch, columns, rows} : Shape{batch, rows, columns}, dtype);
    };
    const Value a = operand(2, sizes[0], sizes[2], options.transpose_a);
    const Value b = operand(trial.between(1, 2), sizes[2], sizes[1], options.transpose_b);
    if (seed % 3 == 1) options.bias = trial.input({sizes[1]}, dtype == DType::int8 ? DType::int32 : dtype);
    const Schedule schedule{.tile = {16 * trial.between(1, 3), 16 * trial.between(1, 3), 32 * trial.between(1, 2)},
                            .cores = static_cast<int>(trial.between(1, 24)),
                            .buffers = static_cast<int>(trial.between(1, 3)),
                            .l1_depth = static_cast<int>(trial.between(1, 4))};
    function.output("y", matmul(a, b, options).scheduled(seed % 4 == 0 ? Schedule{} : schedule));
    const Program program = lower(function);
    const Result result = simulate(program, random_inputs_of(program));
    EXPECT_TRUE(result.verified());
    EXPECT_LE(result.report.bound_cycles, result.report.cycles);
  }
}

}  // namespace
}  // namespace tilelab::test
