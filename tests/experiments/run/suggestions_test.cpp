// Advice proposes only schedules that were timed.
#include "experiments/fixture.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Suggestions = ExperimentTest;

const std::string wide_relu = R"("inputs": {"x": {"shape": [512, 2048], "dtype": "fp16"}},
    "ops": [{"op": "relu", "in": "x", "out": "y"}])";

TEST_F(Suggestions, GiveTheCyclesThatTheyPromise) {
  const std::string poor = wide_relu + R"(, "schedule": {"tile": [1, 64], "cores": 2, "buffers": 1})";
  const CaseReport report = run_one(poor, {}, {.timing_only = true});
  ASSERT_EQ(report.suggestions.size(), 3U);
  EXPECT_THAT(report.suggestions.back().flags(), ElementsAre("--buffers", "2"));
  EXPECT_THAT(report.report.advice, HasSubstr("With --buffers 2 the run takes"));
  for (const Suggestion& suggestion : report.suggestions) {
    EXPECT_LT(suggestion.cycles, report.report.cycles);
    EXPECT_EQ(run_one(poor, {.schedule = suggestion.schedule}, {.timing_only = true}).report.cycles, suggestion.cycles);
  }
}

TEST_F(Suggestions, LeaveOutWhatDoesNotFit) {
  const std::string full = wide_relu + R"(, "schedule": {"tile": [22, 2048], "cores": 2, "buffers": 1})";
  const CaseReport report = run_one(full, {}, {.timing_only = true});
  ASSERT_FALSE(report.suggestions.empty());
  for (const Suggestion& suggestion : report.suggestions) EXPECT_NE(suggestion.schedule, Schedule{.buffers = 2});
}

TEST_F(Suggestions, ATunedRunSaysWhatTheSearchFound) {
  const CaseReport report = tune(load(wide_relu), {}, {.timing_only = true}).at(0);
  EXPECT_TRUE(report.suggestions.empty());
  EXPECT_THAT(report.report.kernels[0].advice, HasSubstr("This is the fastest of"));
}

}  // namespace
}  // namespace tilelab::test
