// Comparing with a dump, explaining an element, and checking against a baseline.
#include <gmock/gmock.h>

#include <cmath>

#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// 0 to 1599 as 40×40, padded to 64×64 in 16×16 tiles.
class PaddedSquare : public testing::Test {
 protected:
  PaddedSquare() {
    Function function("square");
    function.output("y", pad(function.input("x", {40, 40}, DType::fp32), {0, 24, 0, 24}));
    program = lower(function, {.tile = {16, 16}, .cores = 4});
    y = simulate(program, inputs).outputs.at("y");
  }

  /// Compares with a dump that has `change` applied where `where` holds.
  std::optional<Mismatch> against(const std::function<bool(int64_t, int64_t)>& where,
                                  const std::function<double(double)>& change, const Tolerance& tolerance = {}) const {
    Tensor dump = y;
    for_each_index(y.shape(), [&](const Dims& at) {
      if (where(at[0], at[1])) dump.set(at, change(y.at(at)));
    });
    return compare(program, "y", y, dump, tolerance);
  }

  std::string pattern(const std::function<bool(int64_t, int64_t)>& where) const {
    return against(where, [](double x) { return x + 100; }).value().pattern;
  }

  Tensors inputs = {{"x", Tensor::arange({{40, 40}, DType::fp32})}};
  Program program;
  Tensor y;
};

TEST_F(PaddedSquare, AMismatchSaysWhatItsElementsShare) {
  EXPECT_THAT(
      pattern([](int64_t row, int64_t column) { return std::max(row, column) >= 32 && std::max(row, column) < 40; }),
      HasSubstr("all 576 lie in PAD tiles"));
  EXPECT_THAT(pattern([](int64_t, int64_t column) { return column == 63; }), HasSubstr("lie in the last column"));
  EXPECT_THAT(pattern([](int64_t, int64_t column) { return column % 16 == 15; }),
              HasSubstr("the last column of their tile"));
  EXPECT_THAT(pattern([](int64_t row, int64_t) { return row / 16 == 1; }), HasSubstr("come from core 1"));
  EXPECT_EQ(pattern([](int64_t row, int64_t column) { return row == column; }), "");
}

TEST_F(PaddedSquare, APatternSaysWhoseValueItIs) {
  const auto zeroed =
      against([](int64_t row, int64_t column) { return row == 1 && column < 40; }, [](double) { return 0; });
  EXPECT_THAT(zeroed.value().pattern, AllOf(HasSubstr("hold 0 in the dump"), ::testing::Not(HasSubstr("simulation"))));
  EXPECT_THAT(pattern([](int64_t row, int64_t) { return row == 63; }),
              HasSubstr("hold 100 in the dump; all hold 0 in the simulation"));
}

TEST_F(PaddedSquare, TolerancesAreExactAtTheirEdge) {
  const auto one = [](int64_t row, int64_t column) { return row == 0 && column == 8; };
  const auto two_steps = [](double x) { return x + 0x1p-19; };  // fp32 steps are 2^-20 apart from 8 to 16
  EXPECT_TRUE(against(one, two_steps));
  EXPECT_TRUE(against(one, two_steps, {.ulp = 1}));
  EXPECT_FALSE(against(one, two_steps, {.ulp = 2}));
  EXPECT_FALSE(against(one, [](double) { return 10; }, {.atol = 1, .rtol = 0.1}));
  EXPECT_TRUE(against(one, [](double) { return 10; }, {.atol = 0.9, .rtol = 0.1}));
  EXPECT_TRUE(against(one, [](double) { return std::nan(""); }, {.atol = 1e9}));
}

TEST_F(PaddedSquare, ExplainFollowsTheElementThroughItsTile) {
  const Explanation found = explain(program, inputs, "y", {35, 18});
  EXPECT_EQ(to_number(found.value, DType::fp32), 35 * 40 + 18);
  EXPECT_EQ(found.tile, (Dims{32, 16}));
  EXPECT_EQ(found.core, 2);  // tile 9 of 16, four to a core
  ASSERT_EQ(found.steps.size(), 3);
  EXPECT_EQ(found.steps[0].focus, (Dims{3, 2}));
  EXPECT_EQ(found.steps[1].focus, (Dims{3 * 16 + 2}));  // the PAD's dense rows run as one
  EXPECT_EQ(found.steps[2].focus, (Dims{3, 2}));
  EXPECT_THAT(to_text(found), AllOf(HasSubstr("PAD out0"), HasSubstr("1417 [1418] 1419")));
  // The load has no part in an element of the padding.
  EXPECT_EQ(explain(program, inputs, "y", {41, 18}).steps[0].focus, std::nullopt);
  EXPECT_THAT(message_of([&] { explain(program, inputs, "y", {64, 0}); }), HasSubstr("[64, 64]"));
}

TEST(ExplainProperty, ArrivesAtTheValueThatARunGives) {
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    const Value x = trial.input();
    function.output("y", random_graph(trial, x));
    const Program program = lower(function, {.tile = {2, 7, 19}, .cores = 5});
    const Tensors inputs = {{"x0", Tensor::random(x.type(), seed)}};
    const Tensor y = simulate(program, inputs).outputs.at("y");
    Dims index = y.shape();
    for (int axis = 0; axis < index.rank(); ++axis) index[axis] = trial.between(0, index[axis] - 1);
    EXPECT_EQ(explain(program, inputs, "y", index).value, y.bits(index));
  }
}

TEST(Baseline, FailsOnlyPastTheAllowedRegression) {
  const auto report = [](const std::string& name, int64_t cycles, const std::string& hash = "aa") {
    CaseReport made{.name = name, .machine = "chip", .machine_hash = hash};
    made.report.cycles = cycles;
    return made;
  };
  const TempFolder folder;
  const Baseline baseline =
      Baseline::load(folder.write("before.json", to_json(std::array{report("kept", 1000), report("gone", 5)})));
  const std::array now = {report("kept", 1050, "bb"), report("added", 7)};
  EXPECT_FALSE(baseline.compare(now, 5).failed());
  const BaselineComparison strict = baseline.compare(now, 4.9);
  EXPECT_TRUE(strict.failed());
  EXPECT_THAT(strict.notes, ElementsAre(HasSubstr("machine differs")));
  EXPECT_THAT(to_text(strict), AllOf(HasSubstr("+5.00%  regressed"), testing::ContainsRegex("added.* new"),
                                     testing::ContainsRegex("gone.* missing")));
  EXPECT_THAT(message_of([&] { Baseline::load(folder.write("other.json", R"({"cases": []})")); }),
              HasSubstr("is no report"));
}

TEST(Baseline, FailsWithNoCaseInCommonAndStrictlyForOneThatHadFailed) {
  const TempFolder folder;
  const Baseline baseline = Baseline::load(folder.write(
      "before.json",
      to_json(std::array{CaseReport{.name = "kept"}, CaseReport{.name = "broken", .status = Status::error}})));
  EXPECT_TRUE(baseline.compare(std::array{CaseReport{.name = "renamed"}}).failed());
  BaselineComparison comparison = baseline.compare(std::array{CaseReport{.name = "kept"}});
  EXPECT_FALSE(comparison.failed());
  comparison.strict = true;
  EXPECT_TRUE(comparison.failed());
}

TEST(Baseline, SaysWhenNoCaseWasCompared) {
  BaselineComparison comparison{.changes = {{"added", {}, 7}, {"gone", 5, {}}}, .notes = {}, .strict = true};
  EXPECT_THAT(to_text(comparison), AllOf(HasSubstr("No case was compared"), testing::Not(HasSubstr("slower"))));
  EXPECT_THAT(to_text(BaselineComparison()), HasSubstr("No case was compared"));

  // The page leaves out this row, but the case was compared.
  comparison.changes.push_back({"kept", 9, 9});
  EXPECT_THAT(failure_text(comparison),
              AllOf(HasSubstr("No case is more than 0% slower"), testing::Not(HasSubstr("kept"))));
}

}  // namespace
}  // namespace tilelab::test
