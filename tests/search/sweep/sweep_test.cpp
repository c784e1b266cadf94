// Sweeps: their grids, rankings, shards and CSV.
#include "experiments/fixture.hpp"
#include "support/files.hpp"

namespace tilelab::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const std::string swept_pad = R"("symbols": {"h": 300}, "inputs": {"x": {"shape": [4, "h", 300], "dtype": "fp32"}},
    "ops": [{"op": "pad", "in": "x", "out": "y", "pads": [0, 1]}])";
const std::string swept_grid =
    swept_pad + R"(, "sweep": {"tile_grid": [[16, 300], [64, 301, 999]], "cores": [4, 48], "buffers": [1, 2]})";

class SweepTest : public ExperimentTest {
 protected:
  SweepCase sweep_one(const std::string& keys, const Overrides& overrides = {}, const SweepOptions& options = {}) {
    return sweep(load(keys), overrides, options).cases.at(0);
  }

  std::vector<std::filesystem::path> shards(const std::string& stem, int count, const Overrides& overrides = {}) {
    std::vector<std::filesystem::path> paths;
    for (int index = count; index > 0; --index) {
      paths.push_back(at(stem + std::to_string(index) + ".json"));
      internal::write_file(paths.back(), to_json(sweep(load(swept_grid), overrides, {.shard = {index, count}})));
    }
    return paths;
  }
};

TEST_F(SweepTest, EachPointAgreesWithRun) {
  const SweepCase swept = sweep_one(swept_grid);
  ASSERT_EQ(swept.points.size(), 24);
  int64_t fewest = INT64_MAX;
  for (const SweepPoint& point : swept.points) {
    const CaseReport ran =
        run_one(swept_grid, {.schedule = {point.tile, point.cores, point.buffers}}, {.timing_only = true});
    EXPECT_EQ(point.status, ran.status);
    EXPECT_EQ(point.cycles, ran.report.cycles);
    EXPECT_THAT(ran.error, HasSubstr(point.error));
    if (point.ok()) fewest = std::min(fewest, point.cycles);
  }
  EXPECT_EQ(swept.points.back().status, Status::error);
  EXPECT_EQ(swept.points.at(swept.best.value()).cycles, fewest);
  EXPECT_EQ(swept.default_point.value().cycles, run_one(swept_grid, {}, {.timing_only = true}).report.cycles);
}

TEST_F(SweepTest, AnOverrideReplacesItsList) {
  const SweepCase swept = sweep_one(swept_grid, {.schedule = {.tile = {8, 8}, .cores = 3}});
  ASSERT_EQ(swept.points.size(), 2);
  EXPECT_EQ(swept.points[1].cores, 3);
  EXPECT_EQ(swept.points[1].buffers, 2);
}

TEST_F(SweepTest, RanksEachProblemAloneAndCountsClampedTilesOnce) {
  const std::string keys = swept_pad + R"(, "sweep": {"tile": [[8, 301], [8, 999]], "symbols": {"h": [8, 80]}})";
  EXPECT_THAT(to_text(sweep(load(keys))),
              AllOf(HasSubstr("h=8: 1 distinct schedule\n"), HasSubstr("h=80: 1 distinct schedule\n"),
                    HasSubstr("--set h=8 --tile 8x301\n")));
}

TEST_F(SweepTest, ChoosesWholeRankTilesWithoutASweepKey) {
  const SweepCase swept = sweep_one(small_pad);
  // Tiles of {1, 2} by {1, 2, 4}, on 8 core counts, and then the default.
  ASSERT_EQ(swept.points.size(), 2 * 3 * 8 + 1);
  EXPECT_EQ(swept.points[47].tile, (std::vector<int64_t>{2, 4}));
  EXPECT_EQ(swept.points[47].cores, Machine().cores());
  EXPECT_EQ(sweep_one(small_pad, {.schedule = {.tile = {1, 2}, .cores = 2}}).points.size(), 1);
}

TEST_F(SweepTest, ItsOwnGridIsNeverSlowerThanTheDefault) {
  const std::string two_kernels = R"("symbols": {"h": 9}, "inputs": {"x": {"shape": ["h", 700], "dtype": "fp32"}},
      "ops": [{"op": "transpose", "in": "x", "out": "t", "axes": [1, 0]},
              {"op": "pad", "in": "t", "out": "y", "pads": [0, 1]}], "schedule": {"fuse": false})";
  for (const Overrides& overrides : {Overrides(), Overrides{.schedule = {.cores = 3}, .symbols = {{"h", 7}}}}) {
    const SweepReport whole = sweep(load(two_kernels), overrides);
    const SweepCase& swept = whole.cases.at(0);
    const Report ran = run_one(two_kernels, overrides, {.timing_only = true}).report;
    ASSERT_EQ(ran.kernels.size(), 2);
    EXPECT_FALSE(swept.points.back().fixes_tile);
    EXPECT_EQ(swept.points.back().fixes_cores, overrides.schedule.cores.has_value());
    EXPECT_EQ(swept.points.back().cycles, ran.cycles);
    EXPECT_LE(swept.points.at(swept.best.value()).cycles, ran.cycles);

    const std::vector paths = {at("first.json"), at("second.json")};
    for (const int index : {1, 2})
      internal::write_file(paths[index - 1], to_json(sweep(load(two_kernels), overrides, {.shard = {index, 2}})));
    EXPECT_EQ(to_json(merge(paths)), to_json(whole));
  }
}

TEST_F(SweepTest, RefusesBadKeys) {
  const std::map<std::string, std::string> messages = {{R"("core": [1])", "cores"},
                                                       {R"("cores": [])", "empty"},
                                                       {R"("buffers": [5])", "sweep.buffers[0]"},
                                                       {R"("tile": [[1]], "tile_grid": [[1]])", "both"},
                                                       {R"("symbols": {"w": [1]})", "unknown symbol"}};
  for (const auto& [keys, message] : messages)
    EXPECT_THAT(sweep_one(swept_pad + R"(, "sweep": {)" + keys + "}").error, HasSubstr(message));
}

TEST_F(SweepTest, VerifyingFindsAWrongOperator) {
  const std::string keys = R"("inputs": {"x": {"shape": [2, 3], "dtype": "int32", "data": "arange"}},
      "ops": [{"op": "wrong", "in": "x", "out": "y"}], "sweep": {"cores": [1]})";
  EXPECT_TRUE(sweep_one(keys).points.at(0).ok());
  EXPECT_EQ(sweep_one(keys, {}, {.verify = true}).points.at(0).status, Status::mismatch);
}

TEST_F(SweepTest, AnyNumberOfShardsMergesIntoTheWhole) {
  const std::string whole = to_json(sweep(load(swept_grid)));
  for (const int count : {1, 2, 5, 24, 25}) EXPECT_EQ(to_json(merge(shards("part", count))), whole) << count;
}

TEST_F(SweepTest, MergeNamesWhatItRefuses) {
  const auto own = shards("own", 2);
  const auto foreign = shards("foreign", 2, {.symbols = {{"h", 20}}});
  const auto refusal = [](const std::vector<std::filesystem::path>& paths) {
    return message_of([&] { merge(paths); });
  };
  EXPECT_THAT(refusal({own[0]}), HasSubstr("missing 1 shard: 1/2"));
  EXPECT_THAT(refusal({own[0], own[1], own[0]}), HasSubstr("own2.json: shard 2/2 is also in"));
  EXPECT_THAT(refusal({own[0], foreign[1]}), HasSubstr("foreign1.json: shard 1/2 is of another sweep"));
  EXPECT_THAT(refusal({at("stem.json")}), HasSubstr("stem.json: this is no sweep's report"));
}

TEST_F(SweepTest, NamesStayTextInCsvAndCommands) {
  const SweepReport report = sweep(load(R"("cases": [{"name": "=it's,\"a\""}], )" + swept_grid));
  save_csv(at("points.csv"), report);
  EXPECT_THAT(internal::read_file(at("points.csv")), HasSubstr(R"("'=it's,""a""",0,ascend910b,16x64,4,1,ok,)"));
  EXPECT_THAT(command_for(report, report.cases[0], report.cases[0].points[0]),
              HasSubstr(R"(--case '=it'\''s,"a"' --tile 16x64 --cores 4 --buffers 1)"));
}

}  // namespace
}  // namespace tilelab::test
