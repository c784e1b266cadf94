// The data that the HTML pages carry.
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
    return items(*content.find("data"), "cases").at(0);
  }

  static const Json::Array& items(const Json& json, const char* key) { return *json.find(key)->as<Json::Array>(); }
  static int64_t whole(const Json& json, const char* key) { return *json.find(key)->as<int64_t>(); }

  CaseReport report;
  std::string text;
};

TEST_F(HtmlTest, NamesStayText) {
  const Json page = page_of(R"("name": "</script><!--<b>", )" + small_pad);
  EXPECT_EQ(*page.find("name")->as<std::string>(), "</script><!--<b>");
  EXPECT_THAT(text, ::testing::Not(::testing::HasSubstr("<!--<b>")));
}

TEST_F(HtmlTest, EveryMicroOpAndTileIsCountedWithinTheBudget) {
  for (const int64_t rows : {3, 2000}) {
    const Json page = page_of(replaced(R"("inputs": {"x": {"shape": [ROWS, 792], "dtype": "int32"}},
        "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 8]}], "schedule": {"tile": [1, 16]})",
                                       "ROWS", std::to_string(rows)));
    int64_t micro_ops = 0;
    for (const auto& entry : report.report.micro_ops) micro_ops += entry.second;
    const Json& timeline = *page.find("timeline");
    EXPECT_EQ(std::ssize(items(timeline, "events")) + whole(timeline, "binned"), micro_ops);
    EXPECT_EQ(whole(timeline, "binned") > 0, rows > 3);
    EXPECT_EQ(items(timeline, "events").at(0).as<Json::Array>()->at(0).compact(),
              std::to_string(report.report.kernels.at(0).critical_core));

    const Json::Array& kinds = items(*items(page, "kernels").at(0).find("map"), "kinds");
    ASSERT_EQ(kinds.size(), 2U);
    EXPECT_EQ(whole(kinds[0], "count"), rows * 49);
    EXPECT_EQ(whole(kinds[1], "count"), rows);
    EXPECT_LT(text.size(), 1'000'000U);
  }
}

TEST_F(HtmlTest, AFailedCaseShowsItsError) {
  const Json page = page_of(replaced(small_pad, "\"pad\"", "\"pda\""));
  EXPECT_THAT(*page.find("error")->as<std::string>(), ::testing::HasSubstr("pda"));
}

}  // namespace
}  // namespace tilelab::test
