// Constant pad and fillpad.
#include <gmock/gmock.h>

#include <limits>
#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>

#include "helpers/dtypes.hpp"
#include "helpers/graphs.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using test::message_of;
using test::pad_graph;
using test::plain_pad;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using OpcodeCounts = std::map<Opcode, int64_t>;

Result run_verified(const Function& function, const Tensor& input, const Schedule& schedule = {}) {
  Result result = simulate(lower(function, schedule), {{"x", input}});
  EXPECT_TRUE(result.verified());
  return result;
}

void expect_pad(const Tensor& input, const DimList& pads, const Dims& origin, const Shape& shape) {
  SCOPED_TRACE(to_string(input.type()) + " to " + to_string(shape));
  const Tensor result = run_verified(pad_graph(input.type(), pads, 7), input).outputs.at("y");
  EXPECT_EQ(result.shape(), shape);
  EXPECT_EQ(result.values(), plain_pad(input, origin, shape, 7));
}

Function fillpad_graph(const TensorType& type, Scalar value) {
  Function function("filling");
  function.output("y", fillpad(function.input("x", type), {.value = value}));
  return function;
}

TEST(Pad, PadsOneSideAndCropsTheOther) {
  const Tensor input = Tensor::arange({{2, 3}, DType::int32});
  EXPECT_THAT(run_verified(pad_graph(input.type(), {1, -1, 0, 1}, 9), input).outputs.at("y").values(),
              ElementsAre(9, 0, 1, 9, 3, 4, 9, 9, 9));
}

TEST(Pad, FlatAmountsStartAtTheLastAxisAndPairsEndThere) {
  for (const DType dtype : test::arithmetic_dtypes) {
    const Tensor input = Tensor::random({{2, 5, 6}, dtype});
    expect_pad(input, {1, 2, 3, 4}, {0, 3, 1}, {2, 12, 9});
    expect_pad(input, {{1, 2}, {3, 4}}, {0, 1, 3}, {2, 8, 13});
  }
}

TEST(Pad, TakesEmptyTensorsAndEveryRank) {
  expect_pad(Tensor::random({{}, DType::fp32}), {}, {}, {});
  expect_pad(Tensor::random({{0, 3}, DType::fp32}), {0, 0, 1, 1}, {1, 0}, {2, 3});
  expect_pad(Tensor::random({{4}, DType::fp32}), {-1, -3}, {-1}, {0});
  expect_pad(Tensor::random({Dims::filled(8, 2), DType::int8}), {1, 0}, {0, 0, 0, 0, 0, 0, 0, 1},
             {2, 2, 2, 2, 2, 2, 2, 3});
}

TEST(Pad, NeverShowsTheSlack) {
  expect_pad(Tensor::random({{3, 5}, DType::fp16, Layout::row_major, Shape{4, 8}}), {0, 2, 0, 1}, {0, 0}, {4, 7});
  expect_pad(Tensor::random({{30, 33}, DType::bf16, Layout::tile}), {-2, 3, 1, 4}, {1, -2}, {35, 34});
}

TEST(Pad, CopiesInsideTilesPadsEdgeTilesAndFillsTheRest) {
  // Of 3×4 tiles, the input covers 1×2 wholly and touches 2×3.
  const Tensor input = Tensor::random({{24, 40}, DType::fp32});
  const Report report = run_verified(pad_graph(input.type(), {0, 24, 0, 24}), input, {.tile = {16, 16}}).report;
  EXPECT_EQ(report.micro_ops, (OpcodeCounts{{Opcode::COPY_IN, 6},
                                            {Opcode::COPY, 2},
                                            {Opcode::PAD, 6 - 2},
                                            {Opcode::VEC_DUP, 12 - 6},
                                            {Opcode::COPY_OUT, 12}}));
  EXPECT_EQ(report.bytes_read, 24 * 40 * 4);
  EXPECT_EQ(report.bytes_written, 48 * 64 * 4);
}

TEST(Pad, SaysWhatIsWrongWithACall) {
  const auto refusal = [](const DimList& pads, Scalar value = {}) {
    return message_of([&] { pad_graph({{4, 6}, DType::uint8}, pads, value); });
  };
  EXPECT_EQ(refusal({-3, -4}), "pad_1.pads: axis 1 has 6 elements, but (-3, -4) crops 7. Crop at most 6.");
  EXPECT_THAT(refusal({1, 2, 3}), HasSubstr("pad_1.pads: has 3 amounts"));
  EXPECT_THAT(refusal({1, 1, 1, 1, 1, 1}), HasSubstr("Give at most 2 pairs"));
  EXPECT_THAT(refusal({1, std::numeric_limits<int64_t>::max()}), HasSubstr("too large"));
  EXPECT_THAT(refusal({1, 1}, 256), AllOf(HasSubstr("pad_1.value"), HasSubstr("uint8"), HasSubstr("255")));
  EXPECT_THAT(refusal({1, 1}, 0.5), AllOf(HasSubstr("pad_1.value"), HasSubstr("0.5")));
}

TEST(FillPad, TurnsTheSlackIntoElements) {
  const Tensor input = Tensor::random({{24, 16}, DType::fp16, Layout::row_major, Shape{48, 16}});
  const Function function = fillpad_graph(input.type(), Scalar::min());
  const Result result = run_verified(function, input, {.tile = {16, 16}});
  EXPECT_EQ(result.outputs.at("y").values(),
            plain_pad(input, {0, 0}, {48, 16}, -std::numeric_limits<double>::infinity()));
  EXPECT_EQ(
      result.report.micro_ops,
      (OpcodeCounts{
          {Opcode::COPY_IN, 2}, {Opcode::COPY, 1}, {Opcode::FILLPAD, 1}, {Opcode::VEC_DUP, 1}, {Opcode::COPY_OUT, 3}}));
  EXPECT_TRUE(lower(function).warnings.empty());
}

TEST(FillPad, FillsWholeBlocksInTileLayout) {
  const Tensor input = Tensor::random({{10, 33}, DType::int16, Layout::tile});
  EXPECT_EQ(run_verified(fillpad_graph(input.type(), -3), input).outputs.at("y").values(),
            plain_pad(input, {0, 0}, {32, 64}, -3));
}

TEST(FillPad, WarnsWhenThereIsNoSlack) {
  EXPECT_THAT(lower(fillpad_graph({{4, 8}, DType::fp32}, 0)).warnings,
              ElementsAre(AllOf(HasSubstr("no slack"), HasSubstr("`padded_shape`"))));
}

}  // namespace
}  // namespace tilelab
