// The tuner against an exhaustive search, and the files that it saves.
#include <gmock/gmock.h>

#include <tilelab/interruption.hpp>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

int64_t fastest_power_of_two(const Function& function, const Machine& machine, const Shape& space) {
  int64_t best = INT64_MAX;
  for (int64_t rows = 1; rows < 2 * space[0]; rows *= 2) {
    for (int64_t columns = 8; columns < 2 * space[1]; columns *= 2) {
      for_each_index({machine.cores(), 3}, [&](const Dims& pick) {
        const Schedule schedule{{rows, columns}, static_cast<int>(pick[0]) + 1, static_cast<int>(pick[1]) + 1};
        best = std::min(best, time_program(lower(function, schedule, machine)).cycles);
      });
    }
  }
  return best;
}

TEST(Tune, KeepsTheDefaultIfItIsStoppedAtOnce) {
  const Suite suite = Suite::parse(R"({"inputs": {"x": {"shape": [672, 14, 14], "dtype": "bf16"}},
      "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [1, 2, 1, 2]}]})");
  const std::atomic<bool> stop = true;
  for (const SearchLimits& limits : {SearchLimits{.seconds = 0}, SearchLimits{.stop = &stop}}) {
    const CaseReport report = tune(suite, {}, {.timing_only = true, .search = limits}).front();
    EXPECT_FALSE(report.tuning.value().complete);
    EXPECT_EQ(report.report.cycles, report.tuning.value().default_cycles);
  }
  std::vector<double> shares;
  const SearchLimits watched{.progress = [&](double share) { shares.push_back(share); }};
  EXPECT_TRUE(tune(suite, {}, {.timing_only = true, .search = watched}).front().tuning.value().complete);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_NEAR(shares.at(shares.size() - 1), 1, 1e-9);

  const Interruption interruption(&stop);
  EXPECT_THROW(tune(suite), Interrupted);
  const auto negate = [](Trial& trial) { return neg(trial.input({4}, DType::fp32)); };
  EXPECT_THROW(static_cast<void>(check_operator(negate)), Interrupted);
}

TEST(TuneProperty, IsNeverSlowerThanAnExhaustiveSearchOfPowersOfTwo) {
  // A quick launch and slow links make small tensors worth tiling.
  const Machine machine = Machine()
                              .with("cores", 3)
                              .with("launch.base_us", 0.05)
                              .with("load.bytes_per_cycle", 2)
                              .with("store.bytes_per_cycle", 3);
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    const Shape shape{trial.between(9, 30), trial.between(33, 100)};
    const Value x = trial.input(shape, DType::fp16);
    const Value y = seed % 3 == 0   ? random_pad(trial, x)
                    : seed % 3 == 1 ? add(x, trial.input({shape[1]}, DType::fp16))
                                    : reduce_sum(x, {.axes = DimList{0}});
    function.output("y", y);
    const Tuned tuned = tune(function, machine);
    const int64_t cycles = time_program(tuned.program).cycles;
    EXPECT_LE(cycles, fastest_power_of_two(function, machine, seed % 3 == 2 ? shape : y.type().shape()));
    EXPECT_LE(cycles, tuned.tuning.default_cycles);
    EXPECT_LT(tuned.tuning.timed, tuned.tuning.candidates);
  }
}

TEST(Tune, SavesAnExperimentThatReproducesItsCyclesFromAnotherFolder) {
  const TempFolder folder;
  save_npy(folder.path() / "x.npy", Tensor::arange({{60, 300}, DType::fp16}));
  const Suite suite = Suite::load(folder.write("graph.json", R"({
    "inputs": {"x": {"shape": [60, "w"], "dtype": "fp16", "data": "x.npy"}}, "symbols": {"w": 7}, "schedule": {"tile": [1, 8]},
    "ops": [{"op": "neg", "in": "x", "out": "n", "schedule": {"cores": 1}}, {"op": "reduce_max", "in": "n", "out": "m", "axes": [0]},
            {"op": "sub", "in": ["x", "m"], "out": "y"}]})"));
  const Overrides overrides{
      .machine = Machine().with("launch.per_core_us", 0.001), .cache = Cache::warm, .symbols = {{"w", 300}}};
  const auto saved = folder.path() / "elsewhere" / "tuned.json";
  const CaseReport tuned = tune(suite, overrides, {}, saved).at(0);
  ASSERT_EQ(tuned.status, Status::ok) << tuned.error;
  EXPECT_LT(tuned.report.cycles, run(suite, overrides).at(0).report.cycles);
  EXPECT_THAT(to_text(std::array{tuned}), testing::HasSubstr("above the roofline"));

  const CaseReport again = run(Suite::load(saved)).at(0);
  EXPECT_EQ(again.error, "");
  EXPECT_EQ(again.report.cycles, tuned.report.cycles);
}

TEST(Tune, SavesATileSoThatItCutsNoRowOfAnInnerReduction) {
  const TempFolder folder;
  const Suite suite = Suite::parse(R"({"inputs": {"x": {"shape": [1024, 256], "dtype": "fp32"}},
    "ops": [{"op": "reduce_max", "in": "x", "out": "m", "axes": [1], "keepdims": true}, {"op": "neg", "in": "m", "out": "y"}]})");
  const auto saved = folder.path() / "tuned.json";
  const CaseReport tuned = tune(suite, {}, {}, saved).at(0);
  ASSERT_EQ(tuned.report.kernels.size(), 1);
  EXPECT_EQ(run(Suite::load(saved)).at(0).report.cycles, tuned.report.cycles);
}

TEST(Tune, SavingLosesNoCaseAndNoPath) {
  const TempFolder folder;
  folder.write("m.json", R"({"base": "ascend910b"})");
  const auto path = folder.write(
      "suite.json", R"({"inputs": {"x": {"shape": [8, 8], "dtype": "fp16"}}, "sweep": {"machine": ["m.json"]},
    "ops": [{"op": "neg", "in": "x", "out": "y"}], "cases": [{"name": "a"}, {"name": "b"}]})");
  tune(Suite::load(path), {.cases = {"b"}}, {}, path);
  EXPECT_THAT(Suite::load(path).case_names(), testing::ElementsAre("a", "b"));
  tune(Suite::load(path), {}, {}, folder.path() / "sub" / "suite.json");
  EXPECT_THAT(folder.read("sub/suite.json"), testing::HasSubstr(R"(["../m.json"])"));
}

TEST(DefaultSchedule, ComesCloseToTheTunedOne) {
  for (const bool moves_axes : {false, true}) {
    Function function("blocks");
    const Value x = function.input("x", {444, 2244}, DType::fp16, {.layout = Layout::tile});
    function.output("y", transpose(x, moves_axes ? 0 : 1, 1));
    const Tuned tuned = tune(function, Machine().with("cores", 24));
    EXPECT_LE(tuned.tuning.default_cycles * 4, time_program(tuned.program).cycles * 5);
  }
}

TEST(DefaultSchedule, LeavesRoomWhereMemoryAndBuffersAreBothTight) {
  Function function("mirror");
  function.output(
      "y", pad(function.input("x", {8, 3, 512, 512}, DType::fp32), {64, 64, 64, 64}, {.mode = PadMode::reflect}));
  const Tuned tuned = tune(function);
  EXPECT_TRUE(tuned.tuning.complete);
  EXPECT_LE(tuned.tuning.default_cycles * 100, time_program(tuned.program).cycles * 115);
}

double default_over_tuned(const Function& function, const LowerOptions& options = {}) {
  const Tuned tuned = tune(function, Machine(), options);
  return static_cast<double>(tuned.tuning.default_cycles) / static_cast<double>(time_program(tuned.program).cycles);
}

TEST(DefaultSchedule, KnowsThatTheReadPartOfALargeTensorStaysInL2) {
  Function function("crop");
  function.output("y", pad(function.input("x", {65536, 4096}, DType::fp16), {0, 0, 0, -61440}));
  EXPECT_LE(default_over_tuned(function, {.cache = Cache::warm}), 1.1);
}

TEST(DefaultSchedule, TakesOneBufferWhereTheVectorWorkSoonFreesIt) {
  Function function("norm");
  function.output("y", softmax(function.input("x", {49, 256, 128}, DType::bf16), 1));
  EXPECT_LE(default_over_tuned(function, {.cache = Cache::warm}), 1.1);
}

TEST(DefaultScheduleProperty, LosesLittleByItsForecasts) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Function function("rows");
    Trial trial(function, seed);
    const Value x =
        trial.input({trial.between(2, 40), 7 * trial.between(4, 32), 16 * trial.between(2, 20)}, DType::bf16);
    function.output("y", seed % 3 == 0 ? softmax(x, -1) : seed % 3 == 1 ? exp(x) : reduce_sum(x, {DimList{-1}}));
    EXPECT_LE(default_over_tuned(function), 1.03) << seed;
  }
}

TEST(DefaultSchedule, IsNotMisledByASampleOfARaggedMask) {
  Function function("mask");
  Trial trial(function, 0);
  DimList lengths;
  for (int entry = 0; entry < 512; ++entry) lengths.entries.emplace_back(trial.between(0, 77));
  function.output(
      "y", fillpad(function.input("x", {512, 49, 77, 32}, DType::fp16), {.axes = DimList{2}, .lengths = lengths}));
  EXPECT_LE(default_over_tuned(function), 1.1);
}

TEST(Tune, FindsTheSameOnAnyNumberOfThreads) {
  const Suite suite = Suite::parse(R"({"inputs": {"x": {"shape": [4, 900, 256], "dtype": "bf16"}},
      "ops": [{"op": "fillpad", "in": "x", "out": "y", "axes": [1], "lengths": [900, 3, 411, 77]}]})");
  const CaseReport alone = tune(suite, {}, {.timing_only = true, .threads = 1}).front();
  const CaseReport shared = tune(suite, {}, {.timing_only = true, .threads = 2}).front();
  EXPECT_EQ(shared.report.cycles, alone.report.cycles);
  EXPECT_EQ(shared.tuning.value().timed, alone.tuning.value().timed);
}

TEST(Tune, LeavesATileThatFitsOnlyWithoutTheRules) {
  Function function("crop");
  function.output("y", pad(function.input("x", {20'000, 4}, DType::fp16), {0, -1}));
  EXPECT_FALSE(time_program(tune(function, {}, {.forced = {.tile = {10'000, 3}}}).program).legal());
}

TEST(Tune, SavesPartsUnderTheirOwnOp) {
  const TempFolder folder;
  const Suite suite = Suite::parse(R"({"inputs": {"x": {"shape": [2, 100000], "dtype": "fp32"}},
    "ops": [{"op": "neg", "in": "x", "out": "a"}, {"op": "softmax", "in": "a", "out": "a.b"}]})");
  const auto saved = folder.path() / "tuned.json";
  const CaseReport tuned = tune(suite, {}, {.timing_only = true}, saved).at(0);
  ASSERT_GT(tuned.report.kernels.size(), 1);
  EXPECT_EQ(run(Suite::load(saved), {}, {.timing_only = true}).at(0).report.cycles, tuned.report.cycles);
}

TEST(FusionProperty, IsNeverSlowerThanNoFusion) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Function function("random");
    Trial trial(function, seed);
    const Value row = tanh(trial.input({trial.between(3, 300)}, DType::fp32));
    const Value wide = broadcast_to(row, {trial.between(1, 40), trial.between(1, 900), row.type().shape()[0]});
    function.output("y", seed % 2 == 0 ? softmax(wide, static_cast<int>(seed % 3)) : transpose(wide, 0, 2));
    EXPECT_LE(time_program(lower(function)).cycles, time_program(lower(function, {.fuse = false})).cycles) << seed;
  }
}

TEST(Tune, KeepsWhatAFlagFixes) {
  Function function("pad");
  function.output("y", pad(function.input("x", {64, 500}, DType::bf16), {1, 1}));
  const Kernel kernel = tune(function, {}, {.forced = {.tile = {4, 100}, .buffers = 3}}).program.kernels.at(0);
  EXPECT_EQ(kernel.tile, (Shape{4, 100}));
  EXPECT_EQ(kernel.buffers, 3);
}

}  // namespace
}  // namespace tilelab::test
