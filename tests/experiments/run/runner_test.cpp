// Running cases and suites: inputs, overrides, outputs and failures.
#include <random>

#include "experiments/fixture.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Runner = ExperimentTest;

TEST_F(Runner, WritesAVerifiedOutput) {
  const CaseReport report = run_one(small_pad, {}, {.out = at("new/out")});
  ASSERT_EQ(report.status, Status::ok) << report.error;
  EXPECT_TRUE(report.outputs.at(0).verified);
  EXPECT_GT(report.simulate_seconds, 0);
  EXPECT_THAT(saved("new/out/y.npy", {2, 4}), ElementsAre(0, 1, 2, 9, 3, 4, 5, 9));
}

TEST_F(Runner, UncheckedRunsTakeTheSameCyclesAndClaimNothing) {
  const int64_t cycles = run_one(small_pad).report.cycles;
  for (const RunOptions& options : {RunOptions{.timing_only = true}, RunOptions{.verify = false}}) {
    const CaseReport report = run_one(small_pad, {}, options);
    EXPECT_EQ(report.report.cycles, cycles);
    EXPECT_FALSE(report.outputs.at(0).verified);
  }
}

TEST_F(Runner, AnOpsScheduleBeatsTheFilesAndAnOverrideBeatsBoth) {
  const std::string keys = replaced(small_pad, R"("value")", R"("schedule": {"tile": [1, 2]}, "value")") +
                           R"(, "schedule": {"tile": [2, 2], "buffers": 3})";
  const KernelReport own = run_one(keys).report.kernels.at(0);
  EXPECT_EQ(own.tile, (Shape{1, 2}));
  EXPECT_EQ(own.buffers, 3);
  EXPECT_EQ(run_one(keys, {.schedule = {.tile = {2, 1}}}).report.kernels.at(0).tile, (Shape{2, 1}));
}

TEST_F(Runner, AnyBindingAndScheduleGivesThePlainLoopsResult) {
  const Suite suite = load(replaced(replaced(small_pad, "[2, 3]", R"(["h", "w"])"), "[0, 1]", R"([0, "more"])"));
  std::mt19937 random(1);
  const auto pick = [&](int high) { return std::uniform_int_distribution(1, high)(random); };
  for (int trial = 0; trial < 20; ++trial) {
    const int height = pick(9);
    const int width = pick(9);
    const int result_width = pick(12);
    const Overrides overrides{.schedule = {.tile = {pick(5), pick(5)}, .cores = pick(4), .buffers = pick(4)},
                              .symbols = {{"h", height}, {"w", width}, {"more", result_width - width}}};
    ASSERT_EQ(run(suite, overrides, {.out = at("out")}).at(0).error, "");
    std::vector<double> expected;
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < result_width; ++column)
        expected.push_back(column < width ? row * width + column : 9);
    }
    EXPECT_EQ(saved("out/y.npy", {height, result_width}), expected);
  }
}

TEST_F(Runner, RandomInputsDifferFromEachOtherAndRepeat) {
  const std::string keys = R"("inputs": {"a": {"shape": [8], "dtype": "int32"}, "b": {"shape": [8], "dtype": "int32"}},
      "ops": [{"op": "pad", "in": "a", "out": "y", "pads": [0, 0]}, {"op": "pad", "in": "b", "out": "z", "pads": [0, 0]}],
      "outputs": ["y", "z"])";
  run_one(keys, {}, {.out = at("first")});
  run_one(keys, {}, {.out = at("second")});
  EXPECT_EQ(saved("first/y.npy", {8}), saved("second/y.npy", {8}));
  EXPECT_NE(saved("first/y.npy", {8}), saved("first/z.npy", {8}));
}

TEST_F(Runner, ReadsDataBesideTheFileOrFromAnOverride) {
  save_npy(at("x.npy"), Tensor::from_values(TensorType({2, 3}, DType::int32), {6, 5, 4, 3, 2, 1}));
  run_one(replaced(small_pad, "arange", "x.npy"), {}, {.out = at("beside")});
  run_one(small_pad, {.inputs = {{"x", at("x.npy")}}}, {.out = at("override")});
  for (const char* name : {"beside/y.npy", "override/y.npy"}) {
    EXPECT_THAT(saved(name, {2, 4}), ElementsAre(6, 5, 4, 9, 3, 2, 1, 9));
  }
}

TEST_F(Runner, ASuiteGoesOnAfterABrokenCase) {
  const Suite suite = load(small_pad + R"(, "cases": [{"name": "bad", "ops": []}, {"name": "good"}])");
  const auto reports = run(suite, {}, {.out = at("out"), .trace = at("t.json")});
  EXPECT_EQ(reports.at(0).status, Status::error);
  EXPECT_EQ(reports.at(1).status, Status::ok);
  EXPECT_TRUE(exists(at("out/good/y.npy")) && exists(at("t.good.json")));
  EXPECT_FALSE(exists(at("out/bad")) || exists(at("t.bad.json")));
}

TEST_F(Runner, RefusesOverridesThatNoCaseHas) {
  const Suite suite = load(small_pad + R"(, "cases": [{"name": "a", "symbols": {"height": 1}}, {"name": "b"}])");
  const auto refusal = [&](const Overrides& overrides) { return message_of([&] { run(suite, overrides); }); };
  EXPECT_THAT(refusal({.symbols = {{"heigth", 2}}}), AllOf(HasSubstr("option symbols"), HasSubstr("height")));
  EXPECT_THAT(refusal({.cases = {"b"}, .symbols = {{"height", 2}}}), HasSubstr("no selected case"));
  EXPECT_THAT(refusal({.inputs = {{"w", "w.npy"}}}), AllOf(HasSubstr("option inputs"), HasSubstr("\"w\"")));
  EXPECT_THAT(refusal({.cases = {"c"}}), AllOf(HasSubstr("option cases"), HasSubstr("a, b")));
}

TEST_F(Runner, RefusesUnsafeNamesBeforeAnyCaseRuns) {
  for (const std::string& name :
       std::vector<std::string>{"", ".", "..", "a/b", R"(a\\b)", R"(a\nb)", std::string(300, 'a')}) {
    const Suite by_case = load(small_pad + R"(, "cases": [{}, {"name": ")" + name + "\"}]");
    const Suite by_output =
        load(small_pad + R"(, "cases": [{}, {)" + replaced(small_pad, "\"y\"", '"' + name + '"') + "}]");
    EXPECT_THAT(message_of([&] { run(by_case, {}, {.out = at("out")}); }), HasSubstr("can't name a file"));
    EXPECT_THAT(message_of([&] { run(by_case, {}, {.trace = at("out/t.json")}); }), HasSubstr("option trace"));
    EXPECT_THAT(message_of([&] { run(by_output, {}, {.out = at("out")}); }), HasSubstr("can't name a file"));
    EXPECT_FALSE(exists(at("out")));
    EXPECT_EQ(run(by_case).at(1).status, Status::ok);
  }
}

TEST_F(Runner, NoOutputReplacesAnInputOfABrokenOrALaterCase) {
  folder.write("x.npy", "kept");
  const Suite suite = load(small_pad + R"(, "cases": [{}, {"inputs": {"w": 3, "x": {"data": "x.npy"}}}])");
  EXPECT_THAT(message_of([&] { run(suite, {}, {.out = at("out"), .html = at("x.npy")}); }),
              HasSubstr("option html: it would replace the data of \"x\""));
  EXPECT_EQ(folder.read("x.npy"), "kept");
  EXPECT_FALSE(exists(at("out")));
}

TEST_F(Runner, TotalsWeighEachCaseByItsCount) {
  const auto reports = run(load(small_pad + R"(, "cases": [{"count": 1000}, {}, {"count": 5, "ops": []}])"), {},
                           {.html = at("page.html")});
  EXPECT_EQ(reports.at(2).count, 5);
  const double total = 1001 * reports.at(1).report.time_us;
  EXPECT_DOUBLE_EQ(total_us(reports), total);
  EXPECT_THAT(to_text(reports), AllOf(HasSubstr("1,000"), HasSubstr("times its count")));
  EXPECT_THAT(to_text(std::span(reports).first(1)), HasSubstr("1,000, so"));
  const std::string whole = std::to_string(static_cast<int>(total)) + ".";
  EXPECT_THAT(to_json(reports), AllOf(HasSubstr("\"count\": 1000"), HasSubstr("\"total_us\": " + whole)));
  EXPECT_THAT(folder.read("page.html"), ::testing::ContainsRegex("\"total_us\": ?" + whole));
}

TEST_F(Runner, CoresAboveTheMachinesMeanAllOfThem) {
  const std::string keys = R"("inputs": {"x": {"shape": [64, 64], "dtype": "fp32"}},
      "ops": [{"op": "neg", "in": "x", "out": "y"}], "schedule": {"tile": [8, 64], "cores": 48}, "sweep": {"cores": [3, 48]})";
  Overrides three{.machine = Machine().with("cores", 3)};
  const CaseReport report = run_one(keys, three);
  ASSERT_EQ(report.status, Status::ok) << report.error;
  EXPECT_EQ(report.report.kernels.at(0).cores, 3);
  const SweepReport swept = sweep(load(keys), three);
  for (const int point : {0, 1}) EXPECT_EQ(swept.cases.at(0).points.at(point).cycles, report.report.cycles);
  three.schedule = {.tile = {8, 64}, .cores = 48};
  EXPECT_EQ(tune(load(keys), three).at(0).report.kernels.at(0).cores, 3);
}

TEST_F(Runner, AFaultIsNotBadInput) {
  const CaseReport report = run_one(R"("inputs": {"x": {"shape": [8], "dtype": "int32"}},
                                       "ops": [{"op": "unwritten", "in": "x", "out": "y"}])");
  EXPECT_EQ(report.status, Status::fault);
  EXPECT_THAT(report.error, AllOf(HasSubstr("stem.json"), HasSubstr("COPY_OUT")));
}

TEST(Configs, EveryCaseRunsVerifiedWithoutWarnings) {
  std::size_t cases = 0;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(TILELAB_SOURCE_DIR) / "configs")) {
    if (entry.path().extension() != ".json") continue;
    for (const CaseReport& report : run(Suite::load(entry.path()))) {
      ASSERT_EQ(report.status, Status::ok) << report.name << ": " << report.error;
      EXPECT_TRUE(report.outputs.at(0).verified) << report.name;
      EXPECT_THAT(report.warnings, ::testing::IsEmpty());
      ++cases;
    }
  }
  EXPECT_GT(cases, 42U);
}

}  // namespace
}  // namespace tilelab::test
