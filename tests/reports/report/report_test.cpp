// Reports, listings and tables, as text and as JSON.
#include <nlohmann/json.hpp>
#include <tilelab/model.hpp>

#include "experiments/fixture.hpp"
#include "listing/listing.hpp"
#include "report/table.hpp"
#include "support/json_reader.hpp"

namespace tilelab::test {
namespace {

using internal::Field;
using internal::Json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Reports = ExperimentTest;

const std::string one_wrong_output = R"("inputs": {"x": {"shape": [2, 3], "dtype": "int32", "data": "arange"}},
    "ops": [{"op": "wrong", "in": "x", "out": "bad"}, {"op": "pad", "in": "x", "out": "good", "pads": [0, 1]}],
    "outputs": ["bad", "good"], "schedule": {"tile": [1, 3], "cores": 1})";

/// Unlike `listing`, it goes on past a case that fails.
Listing listing_of(const Suite& suite, const ListingOptions& options) {
  Listing both;
  internal::list_programs(suite, {}, options,
                          {.text = [&](std::string_view piece) { both.text += piece; },
                           .json = [&](std::string_view piece) { both.json += piece; }});
  return both;
}

TEST_F(Reports, JsonHoldsTheFigures) {
  const auto reports = run(load(small_pad), {.schedule = {.tile = {1, 3}}, .cache = Cache::warm});
  const Json document = internal::parse_json(to_json(reports));
  const Field report = Field(document)["cases"].items().at(0);
  EXPECT_EQ(report["status"].string(), "ok");
  EXPECT_EQ(report["cache"].string(), "warm");
  EXPECT_EQ(report["cycles"].integer(), reports[0].report.cycles);
  EXPECT_EQ(report["bytes_read"].integer(), 2 * 3 * 4);
  EXPECT_EQ(report["bytes_written"].integer(), 2 * 4 * 4);
  EXPECT_EQ(report["micro_ops"]["VEC_DUP"].integer(), 2);
  EXPECT_EQ(report["kernels"].items().at(0)["tiles"].integer(), 4);
  EXPECT_EQ(report["outputs"]["y"]["shape"].dims(), (Dims{2, 4}));
}

TEST_F(Reports, AMismatchSpoilsOnlyItsOwnOutput) {
  const auto reports = run(load(one_wrong_output));
  const Json document = internal::parse_json(to_json(reports));
  const Field report = Field(document)["cases"].items().at(0);
  ASSERT_EQ(report["status"].string(), "mismatch") << reports[0].error;
  EXPECT_TRUE(report["outputs"]["good"]["verified"].boolean());
  EXPECT_FALSE(report["outputs"]["bad"]["verified"].boolean());

  const Field mismatch = report["outputs"]["bad"]["mismatch"];
  EXPECT_EQ(mismatch["count"].integer(), 1);
  EXPECT_EQ(mismatch["index"].dims(), (Dims{1, 1}));
  EXPECT_EQ(mismatch["tile"].dims(), (Dims{1, 0}));
  EXPECT_EQ(mismatch["got"].integer(), 4);
  EXPECT_EQ(mismatch["expected"].integer(), 77);
  EXPECT_THAT(to_text(reports), AllOf(HasSubstr("MISMATCH"), HasSubstr("differs from the reference in 1 element"),
                                      HasSubstr("77 (0x0000004d)")));
}

TEST_F(Reports, ASuiteIsATableWhoseNamesStayText) {
  const std::string text = to_text(run(load(small_pad + R"(, "cases": [{"name": "a\u001b[2J"}, {"ops": []}])")));
  EXPECT_THAT(text,
              AllOf(HasSubstr("[2, 4]"), HasSubstr("2 cases: 1 verified, 1 ERROR; 1 legal."), Not(HasSubstr("\x1b"))));
}

TEST_F(Reports, OneCaseShowsOnlyItsSlowestKernels) {
  CaseReport report{.name = "long"};
  for (int index = 0; index < 20; ++index) {
    KernelReport& kernel = report.report.kernels.emplace_back();
    kernel.ops = {"op" + std::to_string(index) + "."};
    kernel.cycles = index;
  }
  EXPECT_THAT(to_text({&report, 1}), AllOf(HasSubstr("op8."), Not(HasSubstr("op7.")), HasSubstr("12 slowest of 20")));
}

TEST_F(Reports, AdviceSaysWhichRooflineItIsMeasuredAgainst) {
  CaseReport report{.name = "softmax"};
  Report& whole = report.report;
  KernelReport& kernel = whole.kernels.emplace_back();
  kernel.ops = {"y"};
  whole.cycles = kernel.cycles = 1000;
  whole.bound_cycles = kernel.bound_cycles = whole.graph_bound_cycles = 950;
  whole.advice = "No schedule can save more than 5%.";
  EXPECT_THAT(to_text({&report, 1}), AllOf(HasSubstr("\n  No schedule can"), Not(HasSubstr("graph's"))));

  whole.graph_bound_cycles = 360;
  const auto tells_them_apart = HasSubstr("is at 95% of its own roofline (the 36% is of the graph's). No schedule can");
  EXPECT_THAT(to_text({&report, 1}),
              AllOf(HasSubstr("36% of the graph's ("), HasSubstr("95% of its kernels' ("), tells_them_apart));
  report.outputs.emplace_back();
  EXPECT_THAT(to_text(ModelReport{.regions = {{.run = report}}}), tells_them_apart);
}

TEST_F(Reports, AListingShowsEachKindOfTileOnceOrEveryTile) {
  const Suite suite = load(small_pad + R"(, "schedule": {"tile": [1, 3]}, "cases": [{}, {"ops": []}])");
  EXPECT_THAT(listing_of(suite, {}).text,
              AllOf(HasSubstr("pad(x, "), HasSubstr("4 tiles of [1, 3]"), HasSubstr("1 more like it"),
                    HasSubstr("for i0 in range(0, 2):"), HasSubstr("<- x[i0:+1, 0:3]"),
                    HasSubstr("wait for MTE2 to write in0")));
  for (const bool all : {false, true}) {
    const Json document = internal::parse_json(listing_of(suite, {.all = all}).json);
    const auto cases = Field(document)["cases"].items();
    const auto tiles = cases.at(0)["kernels"].items().at(0)["listing"].items();
    EXPECT_EQ(tiles.size(), all ? 4U : 2U);
    EXPECT_EQ(tiles.at(0)["count"].integer(), all ? 1 : 2);
    EXPECT_EQ(tiles.at(0)["waits"].items().back()["for"].string(), "data");
    EXPECT_EQ(cases.at(1)["status"].string(), "error");
  }
}

TEST_F(Reports, AListingNestsItsLoopsInJson) {
  const Json document =
      internal::parse_json(listing_of(load(small_pad + R"(, "schedule": {"tile": [1, 3]})"), {}).json);
  EXPECT_EQ(document.at("cases").at(0).at("kernels").at(0).at("loops"),
            internal::parse_json(R"([{"loop": 0, "count": 2, "step": 1, "body": [{"tile": 0}, {"tile": 1}]}])"));
}

TEST(Table, AlignsByWhatATerminalShows) {
  internal::Table table({{"name"}, {"n", internal::Table::Align::right}});
  table.add({"größe", "1"});
  table.add({"形状", "100"});
  table.add({"e"});
  EXPECT_EQ(table.text(" "), " name     n\n größe    1\n 形状   100\n e\n");
}

}  // namespace
}  // namespace tilelab::test
