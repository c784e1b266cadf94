// The data that the HTML pages carry.
#include <nlohmann/json.hpp>

#include "experiments/fixture.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace tilelab::test {
namespace {

using internal::Json;

class HtmlTest : public ExperimentTest {
 protected:
  /// Runs an experiment, and returns the page's data for it.
  Json page_of(const std::string& keys) {
    report = run_one(keys, {}, {.timing_only = true, .html = at("page.html")});
    text = internal::read_file(at("page.html"));
    const std::size_t start = text.find("{\"title\"");
    const Json content = internal::parse_json(text.substr(start, text.find('<', start) - start));
    return content.at("data").at("cases").at(0);
  }

  CaseReport report;
  std::string text;
};

TEST_F(HtmlTest, NamesStayText) {
  const Json page = page_of(R"("name": "</script><!--<b>", )" + small_pad);
  EXPECT_EQ(page.at("name").get<std::string>(), "</script><!--<b>");
  EXPECT_THAT(text, ::testing::Not(::testing::HasSubstr("<!--<b>")));
}

TEST_F(HtmlTest, EveryMicroOpAndTileIsCountedWithinTheBudget) {
  for (const int64_t rows : {3, 2000}) {
    const Json page = page_of(replaced(R"("inputs": {"x": {"shape": [ROWS, 792], "dtype": "int32"}},
        "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 8]}], "schedule": {"tile": [1, 16]})",
                                       "ROWS", std::to_string(rows)));
    int64_t micro_ops = 0;
    for (const auto& entry : report.report.micro_ops) micro_ops += entry.second;
    const Json& timeline = page.at("timeline");
    EXPECT_EQ(std::ssize(timeline.at("events")) + timeline.at("binned").get<int64_t>(), micro_ops);
    EXPECT_EQ(timeline.at("binned").get<int64_t>() > 0, rows > 3);
    EXPECT_EQ(timeline.at("events").at(0).at(0).get<int>(), report.report.kernels.at(0).critical_core);

    const Json& kinds = page.at("kernels").at(0).at("map").at("kinds");
    ASSERT_EQ(kinds.size(), 2U);
    EXPECT_EQ(kinds[0].at("count").get<int64_t>(), rows * 49);
    EXPECT_EQ(kinds[1].at("count").get<int64_t>(), rows);
    EXPECT_LT(text.size(), 1'000'000U);
  }
}

TEST_F(HtmlTest, ARingOfRareTilesSurvivesDownsampling) {
  const Json page = page_of(R"("inputs": {"x": {"shape": [1000, 1000], "dtype": "fp32"}},
      "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [100, 100, 100, 100]}], "schedule": {"tile": [8, 8]})");
  const Json& map = page.at("kernels").at(0).at("map");
  ASSERT_EQ(internal::compact(map.at("kinds").at(2).at("opcodes")), R"(["PAD"])");
  ASSERT_EQ(map.at("grid").at(0).get<int>(), 75);
  // Tiles 12 and 137 of each axis cross the edge, so the ring is 63 cells high and 126 wide.
  EXPECT_EQ(std::ranges::count(map.at("cells").get<std::string>(), '3'), 2 * 126 + 2 * 61);
}

TEST_F(HtmlTest, AFailedCaseShowsItsError) {
  const Json page = page_of(replaced(small_pad, "\"pad\"", "\"pda\""));
  EXPECT_THAT(page.at("error").get<std::string>(), ::testing::HasSubstr("pda"));
}

TEST_F(HtmlTest, OnlyAPageAsksForItsFailure) {
  int calls = 0;
  RunOptions options{.html_failure = [&](auto) { return "failure " + std::to_string(++calls); }};
  run_one(small_pad, {}, options);
  EXPECT_EQ(calls, 0);
  options.html = at("page.html");
  run_one(small_pad, {}, options);
  EXPECT_THAT(folder.read("page.html"), ::testing::HasSubstr("failure 1"));
}

}  // namespace
}  // namespace tilelab::test
