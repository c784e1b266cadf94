// Every report says whether the chip can run its program, and sweeps prefer the points that it can.
#include "experiments/fixture.hpp"
#include "listing/listing.hpp"
#include "support/files.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Legality = ExperimentTest;

const std::string int8_arithmetic = R"("inputs": {"x": {"shape": [4, 64], "dtype": "int8"}},
    "ops": [{"op": "add", "in": ["x", "x"], "out": "t"}, {"op": "mul", "in": ["t", "x"], "out": "y"}])";

/// Two buffers of 24,000 fp32 fit the UB only by taking its reserve. Tiles of 8 and 16 are legal, and far slower.
const std::string fast_but_illegal = R"("inputs": {"x": {"shape": [95992], "dtype": "fp32"}},
    "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 8]}], "schedule": {"cores": 1, "buffers": 1},
    "sweep": {"tile": [[24000], [8], [16], [96000]]})";

TEST_F(Legality, ALegalRunSaysSoWithoutAWarning) {
  const CaseReport report = run_one(small_pad);
  EXPECT_THAT(to_text({&report, 1}), ContainsRegex("chip +legal\n"));
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST_F(Legality, AnIllegalRunListsItsViolationsAndWarnsOnce) {
  for (const bool timing_only : {false, true}) {
    const CaseReport report = run_one(int8_arithmetic, {}, {.timing_only = timing_only, .html = at("page.html")});
    EXPECT_EQ(report.status, Status::ok);
    const auto lists_both = AllOf(HasSubstr("no ADD in int8"), HasSubstr("no MUL in int8"));
    EXPECT_THAT(to_text({&report, 1}), AllOf(ContainsRegex("chip +ILLEGAL\n"), lists_both));
    EXPECT_THAT(internal::read_file(at("page.html")), AllOf(HasSubstr(R"("legal": false)"), lists_both));
    EXPECT_THAT(report.warnings, ElementsAre(AllOf(HasSubstr("2 violations"), Not(HasSubstr("int8")))));
  }
}

TEST_F(Legality, ASuiteCountsItsLegalCases) {
  EXPECT_THAT(to_text(run(load(small_pad + R"(, "cases": [{}, {}])"))), HasSubstr("2 cases: 2 verified; 2 legal."));
  EXPECT_THAT(
      to_text(run(load(small_pad + R"(, "cases": [{}, {"ops": []}, {"name": "bytes", )" + int8_arithmetic + "}]"))),
      AllOf(HasSubstr("3 cases: 2 verified, 1 ERROR; 1 legal, 1 ILLEGAL."), ContainsRegex("verified +ILLEGAL\n"),
            HasSubstr("bytes breaks the chip's rules"), HasSubstr("no ADD in int8")));
}

TEST_F(Legality, AListingHasTheViolationsAndTheWarning) {
  const Suite suite = load(int8_arithmetic);
  const Listing both = listing(suite);
  EXPECT_THAT(both.text, AllOf(HasSubstr("1 kernel, ILLEGAL"), HasSubstr("no MUL in int8")));
  EXPECT_THAT(both.json, AllOf(HasSubstr(R"("legal": false)"), HasSubstr("no MUL in int8")));
  EXPECT_THAT(internal::list_programs(suite, {}, {}, {}).at(0).warnings, ElementsAre(HasSubstr("what-if")));
}

TEST_F(Legality, ASweepPassesOverAFasterIllegalPoint) {
  const SweepReport report = sweep(load(fast_but_illegal));
  const SweepCase& swept = report.cases.at(0);
  ASSERT_EQ(swept.points.size(), 4);
  EXPECT_THAT(swept.points[0].violations, ElementsAre(HasSubstr("192,000 bytes")));
  EXPECT_LT(swept.points[0].cycles, swept.points[2].cycles);
  EXPECT_EQ(swept.best, 2);
  EXPECT_TRUE(swept.points[2].legal());
  EXPECT_FALSE(swept.points[3].legal() || swept.points[3].illegal()) << "it doesn't fit";
  EXPECT_EQ(swept.default_rank, 1);
  EXPECT_THAT(to_text(report),
              AllOf(HasSubstr("2 distinct schedules"), HasSubstr("Illegal: 1 point"), HasSubstr("--tile 16\n")));

  save_csv(at("points.csv"), report);
  EXPECT_THAT(internal::read_file(at("points.csv")),
              AllOf(HasSubstr(",error,legal,violations\r\n"), HasSubstr(",false,\"kernel 0"), HasSubstr(",true,\r\n")));
  save_html(at("points.html"), report);
  EXPECT_THAT(internal::read_file(at("points.html")), HasSubstr("the compiler reserves the rest"));
}

TEST_F(Legality, AnIllegalDefaultRanksBehindEveryLegalSchedule) {
  const SweepCase swept =
      sweep(load(replaced(fast_but_illegal, R"("cores": 1)", R"("tile": [24000], "cores": 1)"))).cases.at(0);
  EXPECT_TRUE(swept.default_point.value().illegal());
  EXPECT_EQ(swept.default_rank, 3);
}

TEST_F(Legality, WhereNoPointIsLegalTheFastestIsBest) {
  const SweepReport report = sweep(load(int8_arithmetic + R"(, "sweep": {"tile": [[1, 1], [4, 64]], "cores": [1]})"));
  EXPECT_EQ(report.cases.at(0).best, 1);
  EXPECT_THAT(to_text(report), AllOf(HasSubstr("2 distinct schedules"), ContainsRegex("best +ILLEGAL\n")));
}

TEST_F(Legality, MergingKeepsIt) {
  const Suite suite = load(fast_but_illegal);
  const std::vector paths = {at("1.json"), at("2.json"), at("3.json")};
  for (int index = 1; index <= 3; ++index)
    internal::write_file(paths[index - 1], to_json(sweep(suite, {}, {.shard = {index, 3}})));
  EXPECT_THAT(to_json(merge(paths)), AllOf(to_json(sweep(suite)), HasSubstr(R"("legal": false)")));
}

TEST_F(Legality, AShardOfTheFirstReleaseIsNotCalledLegal) {
  const SweepReport report =
      merge(std::vector<std::filesystem::path>{TILELAB_SOURCE_DIR "/tests/stored/v1/shard.json"});
  const SweepCase& swept = report.cases.at(0);
  EXPECT_FALSE(swept.points.at(swept.best.value()).legal());
  EXPECT_THAT(to_text(report), HasSubstr("didn't check the rules"));
}

}  // namespace
}  // namespace tilelab::test
