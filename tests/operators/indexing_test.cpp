// Gathers, updates and running sums: their values, what they move, and when they may overwrite.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

Tensor index_tensor(const std::vector<double>& values) {
  return Tensor::from_values({{std::ssize(values)}, DType::int64}, values);
}

Value random_indices(Trial& trial, const Shape& shape) {
  return trial.input(shape, trial.between(0, 1) == 0 ? DType::int32 : DType::int64);
}

TEST(Indexing, GathersMatchTheirReferences) {
  EXPECT_EQ(check_operator(
                [](Trial& trial) {
                  const Value input = trial.input();
                  const auto axis = static_cast<int>(trial.axis(input));
                  if (trial.between(0, 1) == 0)
                    return gather(input, random_indices(trial, {trial.between(1, 2), trial.between(1, 9)}), axis);
                  return gather_elements(
                      input, random_indices(trial, input.type().shape().with(axis, trial.between(1, 9))), axis);
                },
                {.trials = 120}),
            std::nullopt);
}

TEST(Indexing, UpdatesMatchTheirReferences) {
  EXPECT_EQ(check_operator(
                [](Trial& trial) {
                  const Value input = trial.input();
                  const TensorType type = input.type();
                  const auto axis = static_cast<int>(trial.axis(input));
                  const int64_t start = trial.between(0, type.shape()[axis] - 1);
                  const int64_t step = trial.between(1, 3);
                  const int64_t count = (type.shape()[axis] - start - 1) / step + 1;
                  const Value update = trial.input(type.shape().with(axis, count), type.dtype());
                  if (trial.between(0, 2) == 0)
                    return update_slice(input, update, {start}, {DimList{axis}, DimList{step}});
                  return scatter(input, random_indices(trial, {count}), update, axis,
                                 static_cast<ScatterReduce>(trial.between(0, 1)));
                },
                {.trials = 120}),
            std::nullopt);
}

TEST(Indexing, AnEmbeddingReadsItsRowsAndNamesABadIndex) {
  Function function("embedding");
  const Value table = function.input("table", {5, 2}, DType::fp32);
  function.output("y", gather(table, function.input("ids", {3}, DType::int64)));
  const Program program = lower(function);
  Tensors inputs = {{"table", Tensor::arange(table.type())}, {"ids", index_tensor({4, -5, 1})}};
  const Result result = simulate(program, inputs);
  EXPECT_THAT(result.outputs.at("y").values(), testing::ElementsAre(8, 9, 0, 1, 2, 3));
  EXPECT_EQ(result.report.bytes_read, 3 * 8 + 3 * 2 * 4);
  inputs["ids"] = index_tensor({0, 1, -6});
  EXPECT_THAT(message_of([&] { simulate(program, inputs); }), testing::HasSubstr("ids[2] is -6"));
}

TEST(Indexing, EqualIndicesGiveOneAnswerUnderAnySchedule) {
  for (const ScatterReduce reduce : {ScatterReduce::none, ScatterReduce::add}) {
    Function function("scatter");
    const Value x = function.input("x", {2, 40}, DType::int32);
    const Value updates = function.input("u", {7, 40}, DType::int32);
    function.output("y", scatter(x, function.input("i", {7}, DType::int64), updates, 0, reduce));
    const Tensors inputs = {
        {"x", Tensor(x.type())}, {"i", index_tensor({1, 1, 0, 1, -1, 1, 0})}, {"u", Tensor::arange(updates.type())}};
    for (const Schedule& schedule : {Schedule(), Schedule{{1, 8}, 48, 3}, Schedule{{3, 17}, 2, 1}}) {
      const Program program = lower(function, schedule);
      const double wanted = reduce == ScatterReduce::add ? 40 * (0 + 1 + 3 + 4 + 5) + 5 * 9 : 40 * 5 + 9;
      EXPECT_EQ(simulate(program, inputs).outputs.at("y").at({1, 9}), wanted);
      EXPECT_EQ(to_number(explain(program, inputs, "y", {1, 9}).value, DType::int32), wanted);
    }
  }
}

/// x is donated, and `more` may add readers and outputs before and after the update.
Program updating_program(
    const std::function<void(Function&, const Value& x, const std::function<Value()>& update)>& more) {
  Function function("update");
  const Value x = function.input("x", {64, 32}, DType::fp32, {.donate = true});
  const Value row = function.input("row", {1, 32}, DType::fp32);
  more(function, x, [&] { return update_slice(x, row, {5}).named("y"); });
  return lower(function);
}

Result run_update(const Program& program) {
  return simulate(program, {{"x", Tensor::arange({{64, 32}, DType::fp32})}, {"row", Tensor({{1, 32}, DType::fp32})}});
}

TEST(Indexing, TheLastReaderOfADonatedInputMovesOnlyTheUpdate) {
  const Program program =
      updating_program([](Function& f, const Value&, const auto& update) { f.output("y", update()); });
  const Result result = run_update(program);
  EXPECT_EQ(result.report.bytes_written, 32 * 4);
  EXPECT_LE(result.report.graph_bound_cycles, result.report.cycles);
  EXPECT_EQ(result.outputs.at("y").at({5, 3}), 0);
  EXPECT_EQ(result.outputs.at("y").at({6, 3}), 6 * 32 + 3);

  const TempFolder folder;
  save_program(folder.path() / "p.jsonl", program);
  EXPECT_EQ(run_update(load_program(folder.path() / "p.jsonl")).outputs.at("y").values(),
            result.outputs.at("y").values());
}

TEST(Indexing, NoReaderSeesAnUpdateEarly) {
  for (const bool reads_first : {true, false}) {
    const Result result = run_update(updating_program([&](Function& f, const Value& x, const auto& update) {
      const Value old = reads_first ? neg(x) : x;
      const Value changed = update();
      f.output("z", changed + (reads_first ? old : neg(x)));
    }));
    EXPECT_EQ(result.outputs.at("z").at({5, 3}), -(5 * 32 + 3));
    EXPECT_EQ(result.outputs.at("z").at({6, 3}), 0);
  }
}

TEST(Indexing, AScatterReplays) {
  Function function("scatter");
  const Value x = function.input("x", {9, 20}, DType::fp16);
  const Value ids = function.input("i", {4}, DType::int64);
  function.output("y", scatter(x, ids, gather(x, ids), 0, ScatterReduce::add));
  const Program program = lower(function, {{1, 16}});
  const TempFolder folder;
  save_program(folder.path() / "p.jsonl", program);
  const Tensors inputs = {{"x", Tensor::arange(x.type())}, {"i", index_tensor({2, 8, 2, 0})}};
  const Result again = simulate(load_program(folder.path() / "p.jsonl"), inputs);
  EXPECT_EQ(again.outputs.at("y").at({2, 1}), 3 * 41);
  EXPECT_EQ(again.report.cycles, time_program(program).cycles);
}

TEST(Cumsum, MatchesItsReference) {
  EXPECT_EQ(check_operator(
                [](Trial& trial) {
                  const Value input = trial.input();
                  return cumsum(input, static_cast<int>(trial.axis(input)));
                },
                {.trials = 80}),
            std::nullopt);
}

TEST(Cumsum, LongRowsAreCarriedOrSplitOverCores) {
  for (const int64_t length : {3000, 20'011}) {
    Function function("scan");
    const Value x = function.input("x", {2, length}, DType::int32);
    function.output("y", cumsum(x));
    const Result result = simulate(lower(function, {.cores = 8}), {{"x", Tensor::arange(x.type())}});
    EXPECT_TRUE(result.verified());
    EXPECT_EQ(result.outputs.at("y").at({0, length - 1}), length * (length - 1) / 2);
    EXPECT_EQ(result.report.kernels.size() > 1, length > 3000);
  }
}

TEST(Resize, PicksExactlyOnALongAxis) {
  const Attributes down = {{"coordinates", "asymmetric"}, {"rounding", "floor"}};
  const std::vector<double> picked =
      evaluate({44'101}, [&](const Value& x) { return resize(x, 0, 48'000, down); }).values();
  for (int64_t index = 0; index < 48'000; ++index) ASSERT_EQ(picked[index], index * 44'101 / 48'000) << index;
}

TEST(Resize, RepeatsPicksOrBlends) {
  const auto resized = [](int64_t length, const Attributes& attributes) {
    return evaluate({4}, [&](const Value& x) { return resize(x, 0, length, attributes); }).values();
  };
  EXPECT_THAT(resized(8, {}), testing::ElementsAre(0, 0, 1, 1, 2, 2, 3, 3));
  EXPECT_THAT(resized(6, {{"coordinates", "asymmetric"}, {"rounding", "floor"}}),
              testing::ElementsAre(0, 0, 1, 2, 2, 3));
  EXPECT_THAT(resized(2, {{"mode", "linear"}}), testing::ElementsAre(0.5, 2.5));
}

}  // namespace
}  // namespace tilelab::test
