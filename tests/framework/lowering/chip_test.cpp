// Lowered programs obey the chip's rules, and what can't obey them still runs and says so.
#include <gmock/gmock.h>

#include <set>
#include <tilelab/tilelab.hpp>

#include "helpers/dtypes.hpp"
#include "helpers/graphs.hpp"
#include "helpers/random_ops.hpp"

namespace tilelab {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

Result run(const Program& program) {
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::random(tensor.type, inputs.size()));
  }
  return simulate(program, inputs, {.threads = 1});
}

std::vector<MicroOp> micro_ops(const Program& program) {
  std::vector<MicroOp> ops;
  program.kernels.at(0).for_each_instruction([&](const Instruction& instruction) {
    ops.push_back(instruction.op);
    return true;
  });
  return ops;
}

Program lowered(const TensorType& type, const std::function<Value(const Value&)>& make, const Schedule& schedule = {}) {
  Function function("chip");
  function.output("y", make(function.input("x", type)));
  return lower(function, schedule);
}

TEST(ChipProperty, RandomGraphsAreLegalUnderAnyTile) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    // Any dtype can be moved, and the chip has all arithmetic on floats.
    const bool computes = seed % 2 == 0;
    Value value = trial.input(trial.shape(), computes ? trial.float_dtype() : trial.dtype());
    for (int64_t ops = trial.between(1, 4); ops > 0; --ops) {
      const int64_t kind = trial.between(0, computes ? 4 : 2);
      const Value next = kind == 0   ? test::random_pad(trial, value)
                         : kind == 1 ? test::random_fillpad(trial, value)
                         : kind == 2 ? test::random_rearrangement(trial, value)
                                     : test::random_elementwise(trial, value);
      if (!computes || is_float(next.type().dtype())) value = next;
    }
    function.output("y", computes && seed % 3 == 0 ? test::random_reduction(trial, value) : value);
    const Result result =
        run(lower(function, {.tile = {trial.between(1, 3), trial.between(1, 20), trial.between(1, 70)},
                             .buffers = static_cast<int>(trial.between(1, 2))}));
    EXPECT_TRUE(result.verified());
    EXPECT_THAT(result.report.violations, IsEmpty());
  }
}

TEST(Chip, EveryCastKeepsItsValuesAndIsLegalWhereARouteExists) {
  const std::set<std::pair<DType, DType>> wrapping = {{DType::int8, DType::uint16}, {DType::int8, DType::uint32},
                                                      {DType::int16, DType::int8},  {DType::int16, DType::uint8},
                                                      {DType::int32, DType::int8},  {DType::int32, DType::uint8},
                                                      {DType::int32, DType::int16}};
  const auto is_foreign = [](DType dtype) { return dtype == DType::uint16 || dtype == DType::uint32; };
  for (const DType from : test::arithmetic_dtypes) {
    for (const DType to : test::arithmetic_dtypes) {
      SCOPED_TRACE(testing::Message() << to_string(from) << " to " << to_string(to));
      const Program program = lowered({{4000}, from}, [&](const Value& x) { return cast(x, to); });
      const Tensor input = is_float(from) ? Tensor::uniform({{4000}, from}, -400, 400) : Tensor::random({{4000}, from});
      const Result result = simulate(program, {{"x", input}});
      EXPECT_TRUE(result.verified());
      const bool keeps_bits = !is_float(from) && !is_float(to) && size_of(from) == size_of(to);
      EXPECT_EQ(result.report.legal(),
                keeps_bits || !(is_foreign(from) || is_foreign(to) || wrapping.contains({from, to})));
    }
  }
}

TEST(Chip, APadsLoadLandsWhereItsRowsWillGo) {
  const auto ops = micro_ops(lower(test::pad_graph({{8, 1000}, DType::fp16}, {3, 5}), {.tile = {8, 1008}}));
  ASSERT_EQ(ops.size(), 3U);
  EXPECT_EQ(ops[0].dst.offset, 3);
  EXPECT_EQ(ops[0].dst.strides, (Dims{1008, 1}));
}

TEST(Chip, ThreeChannelsToFourLoadOneBurstAndGather) {
  const auto ops = micro_ops(lower(test::pad_graph({{1000, 3}, DType::uint8}, {0, 1}), {.tile = {1000, 4}}));
  ASSERT_EQ(ops.size(), 5U);
  EXPECT_TRUE(ops[0].dst.is_dense());
  EXPECT_EQ(ops[2].opcode, Opcode::PAD);
  EXPECT_EQ(ops[2].a.dtype, DType::fp16);  // the chip gathers no bytes
  EXPECT_TRUE(ops[4].a.is_dense());
}

TEST(Chip, AGatherHasRoomForItsOffsets) {
  const auto reversed = [](const Value& x) { return slice(x, {-1}, {-9999}, {.steps = DimList{-1}}); };
  const Program program = lowered({Shape{1024}, DType::fp16}, reversed, {.tile = {1024}, .buffers = 1});
  EXPECT_EQ(program.kernels[0].ub_bytes(), 1024 * (2 + 2 + 4));
}

TEST(Chip, OrdersInt32ThroughItsExtremes) {
  const std::vector<double> values = {-2147483648.0, 16777216, 16777217, 16777218, 2147483647};
  const Tensor x = Tensor::from_values({Shape{5}, DType::int32}, values);
  for (const auto compare : {less, less_equal, greater, greater_equal}) {
    Function function("order");
    const Value column = function.input("x", x.type());
    function.output("tensors", compare(reshape(column, {5, 1}), column));
    function.output("number", compare(column, 16777217));
    const Result result = simulate(lower(function), {{"x", x}});
    EXPECT_TRUE(result.verified());
    EXPECT_THAT(result.report.violations, IsEmpty());
    for (const Opcode ordered : {Opcode::LESS, Opcode::LESS_EQUAL, Opcode::GREATER, Opcode::GREATER_EQUAL})
      EXPECT_FALSE(result.report.micro_ops.contains(ordered));
  }
}

TEST(Chip, DividesWhereItWouldOnlyEstimate) {
  const auto both = [](const Value& x) { return rsqrt(x) + softmax(sigmoid(x), -1); };
  const Result result = run(lowered({{8, 64}, DType::bf16}, both));
  EXPECT_TRUE(result.verified());
  EXPECT_THAT(result.report.violations, IsEmpty());
  EXPECT_FALSE(result.report.micro_ops.contains(Opcode::RSQRT) || result.report.micro_ops.contains(Opcode::RECIPROCAL));
}

TEST(Chip, EachBurstOfACropTakesABlock) {
  const Program program = lower(test::pad_graph({{1000, 4}, DType::fp16}, {0, -1}), {.tile = {1000, 3}, .buffers = 1});
  EXPECT_EQ(program.kernels.at(0).ub.at(0).bytes, 1000 * 32);
}

TEST(Chip, Bf16ArithmeticIsOneLongRowOfFp32) {
  const auto ops = micro_ops(lowered({{6, 17, 17}, DType::bf16}, relu, {.tile = {6, 17, 17}}));
  ASSERT_EQ(ops.size(), 5U);
  EXPECT_EQ(ops[2].opcode, Opcode::RELU);
  EXPECT_EQ(ops[2].dst.dtype, DType::fp32);
  EXPECT_EQ(ops[2].dst.shape, Shape{6 * 17 * 17});
}

TEST(Chip, AReductionAddsTileToTileAndCrossesLanesOnce) {
  const auto sum = [](int axis) { return [axis](const Value& x) { return reduce_sum(x, {.axes = DimList{axis}}); }; };
  const Result rows = run(lowered({{8, 4096}, DType::fp32}, sum(1), {.tile = {8, 256}, .cores = 1}));
  EXPECT_TRUE(rows.verified());
  EXPECT_EQ(rows.report.micro_ops.at(Opcode::ROW_SUM), 1);
  // 16 tiles, then 256 lanes to 128 and to 64, and the totals onto their zeros.
  EXPECT_EQ(rows.report.micro_ops.at(Opcode::ADD), 16 + 2 + 1);
  const Result columns = run(lowered({{512, 128}, DType::fp32}, sum(0), {.tile = {32, 128}, .cores = 1}));
  EXPECT_TRUE(columns.verified());
  EXPECT_EQ(columns.report.micro_ops.at(Opcode::ADD), 16 + 5 + 1);
}

TEST(Chip, WhatItLacksRunsAsAWhatIfOnAssumedCosts) {
  const auto doubled = [](const Value& x) { return add(x, x); };
  const Result result = run(lowered({{64, 64}, DType::int8}, doubled));
  EXPECT_TRUE(result.verified());
  EXPECT_THAT(result.report.violations, Contains(HasSubstr("no ADD in int8")));
  EXPECT_GT(result.report.assumed_share, run(lowered({{64, 32}, DType::int16}, doubled)).report.assumed_share);
}

TEST(Chip, ATileThatFitsOnlyWithoutTheRulesStillRuns) {
  const Program program = lower(test::pad_graph({{20'000, 4}, DType::fp16}, {0, -1}), {.tile = {10'000, 3}});
  const Result result = run(program);
  EXPECT_TRUE(result.verified());
  EXPECT_THAT(result.report.violations, Contains(HasSubstr("share a block")));
  EXPECT_THAT(program.warnings, Contains(HasSubstr("needs 500,000 bytes of UB")));
}

TEST(Chip, TheReserveCountsUnlessItFillsTheUb) {
  const Function graph = test::pad_graph({{49'152}, DType::fp16}, {0, 0});
  const auto violations = [&](const Machine& machine) {
    return time_program(lower(graph, {.tile = {49'152}}, machine)).violations;
  };
  EXPECT_THAT(violations(Machine()), Contains(HasSubstr("may use 188,160")));
  EXPECT_THAT(violations(Machine().with("ub_bytes", 196'608)), Contains(HasSubstr("may use 188,160")));
  const test::TempFolder folder;
  EXPECT_THAT(violations(Machine::load(folder.write("same.json", R"({"base": "ascend910b", "ub_bytes": 196608})"))),
              Contains(HasSubstr("may use 188,160")));
  EXPECT_THAT(violations(Machine().with("ub_reserved_bytes", 196'608)), IsEmpty());
}

}  // namespace
}  // namespace tilelab
