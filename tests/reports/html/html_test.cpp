// The data that the HTML pages carry.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "experiments/fixture.hpp"
#include "html/timeline.hpp"
#include "isa/opcodes.hpp"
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

/// How much of a bin of time a core's pipe is busy, by core, pipe and bin.
using Occupancy = std::map<std::tuple<int, Pipe, int64_t>, double>;

Occupancy occupancy_of(const Program& program, int64_t bin_cycles) {
  Occupancy shares;
  for_each_event(program, [&](const Event& event) {
    const Pipe pipe = info(event.instruction.op.opcode).pipe;
    for (int64_t cycle = event.start_cycle; cycle < event.start_cycle + event.cycles; ++cycle)
      shares[{event.instruction.core, pipe, cycle / bin_cycles}] += 1.0 / static_cast<double>(bin_cycles);
  });
  return shares;
}

/// A band's level is the mean over its cores, in 63rds and rounded up. Returns the highest.
double expect_band_matches(const Json& band, Occupancy& shares) {
  constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
  const auto cores = band.at("cores").get<std::vector<int>>();
  double highest = 0;
  for (const Pipe pipe : {Pipe::MTE2, Pipe::V, Pipe::MTE3}) {
    const auto levels = band.at("pipes").at(pipe.index()).get<std::string>();
    for (int64_t bin = 0; bin < std::ssize(levels); ++bin) {
      double mean = 0;
      for (const int core : cores) mean += shares[{core, pipe, bin}] / static_cast<double>(cores.size());
      const double shown = static_cast<double>(digits.find(levels[bin])) / 63;
      EXPECT_NEAR(shown, mean + 0.5 / 63, 0.501 / 63)
          << "core " << cores[0] << ", " << to_string(pipe) << ", bin " << bin;
      highest = std::max(highest, shown);
    }
  }
  return highest;
}

TEST(HtmlTimeline, BinsShowAllOfAPipesWorkHoweverFewMicroOpsAreExact) {
  Function function("crop");
  function.output("y", pad(function.input("x", {12, 96, 191}, DType::fp32), {0, -1, 0, -1}));
  const Program program = lower(function, {.tile = {16, 190}, .cores = 12, .buffers = 2});
  const Report report = time_program(program);
  std::set<int> lost_some;
  for (const int64_t bytes : {2'000, 4'000, 7'000}) {
    internal::Timeline timeline(program, report, report.kernels.at(0).critical_core, bytes);
    std::map<int, int64_t> missing;
    for_each_event(program, [&](const Event& event) {
      timeline.add(event);
      ++missing[event.instruction.core];
    });
    const Json json = timeline.finish();
    const std::map<int, int64_t> all = missing;
    for (const Json& event : json.at("events")) --missing[event.at(0).get<int>()];
    std::erase_if(missing, [](const auto& core) { return core.second == 0; });

    Occupancy shares = occupancy_of(program, json.at("bin_cycles").get<int64_t>());
    for (const Json& band : json.at("bands")) {
      EXPECT_GT(expect_band_matches(band, shares), 0.9);
      for (const int core : band.at("cores").get<std::vector<int>>()) {
        if (band.at("cores").size() > 1 && missing[core] < all.at(core)) lost_some.insert(core);
        EXPECT_GT(std::exchange(missing[core], 0), 0) << "core " << core << " needs no band, or has two";
      }
    }
    EXPECT_THAT(missing, ::testing::Each(::testing::Pair(::testing::_, 0)));
  }
  EXPECT_FALSE(lost_some.empty()) << "no band mixes a core that has some exact micro-ops with others";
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
