// Files as a release wrote them. Never edit them: a new format version gets a new folder, and these must still open.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

namespace tilelab::test {
namespace {

const std::filesystem::path version_1 = TILELAB_SOURCE_DIR "/tests/stored/v1";
const std::filesystem::path release_0_2 = TILELAB_SOURCE_DIR "/tests/stored/v0.2";

TEST(StoredFiles, Version1StillOpens) {
  EXPECT_EQ(Machine::load(version_1 / "machine.json").cores(), 8);
  EXPECT_THAT(load_tensor(version_1 / "y.npy", {{2, 3}, DType::bf16}).values(), testing::ElementsAre(2, 0, 2, 8, 6, 8));

  const RunOptions expecting{.expect = {{"y", version_1 / "y.npy"}}};
  const std::vector<CaseReport> ran = run(Suite::load(version_1 / "experiment.json"), {}, expecting);
  EXPECT_EQ(ran.at(0).status, Status::ok) << ran.at(0).error;
  EXPECT_EQ(replay(version_1 / "program.jsonl", {}, expecting).status, Status::ok);
  EXPECT_TRUE(Baseline::load(version_1 / "report.json").compare(ran).changes.at(0).before);
  EXPECT_EQ(merge(std::vector{version_1 / "shard.json"}).cases.at(0).points.size(), 2);
}

/// It mirrors the rows of a counting `x`, which is in tile layout, and sums them on several cores each.
TEST(StoredFiles, AProgramOfVersion2StillOpens) {
  const Program program = load_program(TILELAB_SOURCE_DIR "/tests/stored/v2/program.jsonl");
  const Result result = simulate(program, {{"x", Tensor::arange(program.tensors.at(0).type)}});
  const Tensor& mirrored = result.outputs.at("mirrored");
  ASSERT_EQ(mirrored.shape(), (Shape{3, 80}));
  for_each_index({3, 80}, [&](const Dims& at) { ASSERT_EQ(mirrored.at(at), 80 * (2 - at[0]) + at[1]); });
  EXPECT_THAT(result.outputs.at("sums").values(), testing::ElementsAre(3160 + 12800, 3160 + 6400, 3160));
  EXPECT_EQ(result.report.kernels.at(0).tiles, 15);
}

TEST(StoredFiles, ThoseOfRelease02StillOpen) {
  EXPECT_EQ(Machine::load(release_0_2 / "machine.json").cores(), 48);
  EXPECT_THAT(load_tensor(release_0_2 / "mask.npy", {{2, 3}, DType::boolean}).values(),
              testing::ElementsAre(0, 0, 0, 1, 1, 1));

  const RunOptions expecting{.expect = {{"mask", release_0_2 / "mask.npy"}, {"wide", release_0_2 / "wide.npy"}}};
  const std::vector<CaseReport> ran = run(Suite::load(release_0_2 / "experiment.json"), {}, expecting);
  EXPECT_EQ(ran.at(0).status, Status::ok) << ran.at(0).error;
  EXPECT_EQ(replay(release_0_2 / "program.jsonl", {}, expecting).status, Status::ok);
  EXPECT_TRUE(Baseline::load(release_0_2 / "report.json").compare(ran).changes.at(0).before);
  EXPECT_EQ(merge(std::vector{release_0_2 / "shard.json"}).cases.at(0).points.size(), 2);

  const std::vector<CaseReport> regions = run(Suite::load(release_0_2 / "suite.json"));
  EXPECT_THAT(regions, testing::Not(testing::IsEmpty()));
  for (const CaseReport& region : regions) EXPECT_EQ(region.status, Status::ok) << region.error;
}

}  // namespace
}  // namespace tilelab::test
