// Index maps: their boxes, and their composition.
#include <gmock/gmock.h>

#include <tilelab/tilelab.hpp>

namespace tilelab {
namespace {

IndexMap along_one_axis(IndexMap::Axis axis) {
  IndexMap map;
  axis.follows = 0;
  map.push_back(axis);
  return map;
}

TEST(IndexMap, GivesTheBoxOfATilesWindows) {
  // Windows of 3 with a stride of 2, of which the first starts one element before the input.
  const IndexMap pool = along_one_axis({.shift = -1, .scale = 2, .overlap = 1});
  EXPECT_EQ(pool.box({{0}, {2}}, {9}), (Box{{0}, {4}}));
  EXPECT_EQ(pool.box({{2}, {2}}, {9}), (Box{{3}, {5}}));
  EXPECT_EQ(pool.box({{4}, {1}}, {9}), (Box{{7}, {2}}));
  EXPECT_TRUE(pool.box({{6}, {1}}, {9}).empty());
}

TEST(IndexMap, BroadcastsFromTheLastAxis) {
  const Box tile{{1, 2, 3}, {1, 2, 2}};
  EXPECT_EQ(IndexMap::aligned({1, 6}, {4, 5, 6}).box(tile, {1, 6}), (Box{{0, 3}, {1, 2}}));
  EXPECT_TRUE(broadcasts_to({1, 6}, {4, 5, 6}));
  EXPECT_FALSE(broadcasts_to({4, 6}, {4, 5, 6}));
  EXPECT_FALSE(broadcasts_to({1, 6}, {6}));
}

TEST(IndexMap, InvertsAPermutationAndAScale) {
  const IndexMap map{.axes = {2, 0}, .scale = {1, 4}};
  EXPECT_EQ(map.inverse(3).box({{5, 8}, {2, 4}}, {9, 9, 9}), (Box{{2, 0, 5}, {1, 9, 2}}));
}

TEST(IndexMapProperty, TwoMapsComposedGiveTheBoxOfOneAfterTheOther) {
  Trial trial(Function("maps"), 1);
  const auto random_map = [&](int64_t shift) {
    const int64_t scale = trial.between(1, 4) * (trial.between(0, 1) == 0 ? 1 : -1);
    return along_one_axis({.shift = shift + trial.between(0, 9), .scale = scale, .overlap = trial.between(0, 5)});
  };
  for (int round = 0; round < 200; ++round) {
    const IndexMap first = random_map(100);
    const IndexMap second = random_map(1000);
    const Box tile{{trial.between(0, 9)}, {trial.between(1, 9)}};
    EXPECT_EQ(first.then(second).box(tile, {9000}), second.box(first.box(tile, {9000}), {9000})) << round;
  }
}

}  // namespace
}  // namespace tilelab
