// Tile classes are few, and stand for their tiles exactly.
#include <gtest/gtest.h>

#include "helpers/random_ops.hpp"
#include "passes/lower.hpp"
#include "schedule/bound.hpp"

namespace tilelab::internal {
namespace {

using Maker = std::function<Value(const Value&)>;

Tiling tiling_of(const TensorType& type, const Maker& make, const Shape& tile) {
  Function function("classes");
  function.output("y", make(function.input("x", type)));
  return {schedule_graph(function.graph(), {}, Machine(), {}).plan.entries.back().group, tile, {}};
}

TEST(TileClasses, AddUpUnderARaggedMask) {
  std::vector<int64_t> lengths;
  for (int64_t batch = 0; batch < 64; ++batch) lengths.push_back(batch * 61 + 3);
  const Maker mask = [&](const Value& x) { return fillpad(x, {.axes = DimList{1}, .lengths = lengths}); };
  EXPECT_LE(tiling_of({{64, 4096, 64}, DType::bf16}, mask, {1, 8, 64}).classes().count(), 3 * 64);
}

TEST(TileClasses, HoldAWholeMirroredOrRepeatedBorder) {
  for (const PadMode mode : {PadMode::reflect, PadMode::replicate, PadMode::circular}) {
    const Maker border = [&](const Value& x) { return pad(x, {256, 256, 256, 256}, {.mode = mode}); };
    EXPECT_EQ(tiling_of({{1024, 1024}, DType::fp32}, border, {4, 8}).classes().count(), 9);
  }
}

TEST(TileClasses, RepeatAlongAReshape) {
  const Maker regroup = [](const Value& x) { return reshape(x, {50, -1, 125}); };
  const Tiling tiling = tiling_of({{100, 1000, 1000}, DType::bf16, Layout::tile}, regroup, {1, 64, 125});
  EXPECT_LE(tiling.classes().count() * 1000, tiling.grid().tiles());
}

TEST(TileClasses, TheDefaultOfAHugeReshapeIsQuickToWalk) {
  Function function("regroup");
  function.output("y", reshape(function.input("x", {{1200, 1200, 1200}, DType::bf16, Layout::tile}), {600, -1, 100}));
  const ScheduledPlan plan = schedule_graph(function.graph(), {}, Machine(), {});
  EXPECT_LE(plan.entries.back().priced.value().choice.tiling->ops_to_walk(), 300'000);
}

/// A few ops whose tiles differ, fused, with a tile drawn at random.
struct DrawnKernel {
  explicit DrawnKernel(std::uint64_t seed) : function("drawn") {
    Trial trial(function, seed);
    Value value = trial.input({trial.between(2, 7), trial.between(4, 30), trial.between(10, 70)}, DType::fp32);
    for (int64_t ops = trial.between(1, 2); ops > 0; --ops) {
      const int64_t kind = trial.between(0, 2);
      value = kind == 0   ? test::random_pad(trial, value)
              : kind == 1 ? test::random_fillpad(trial, value)
                          : test::random_rearrangement(trial, value);
    }
    function.output("y", neg(value));
    const Shape shape = value.type().shape();
    for (const int64_t extent : shape) schedule.tile.push_back(trial.between(1, extent / 2 + 1));
    schedule.cores = static_cast<int>(trial.between(1, 9));
    schedule.buffers = static_cast<int>(trial.between(1, max_buffers));
  }

  Function function;
  Schedule schedule;
};

TEST(TileClassesProperty, TheirLoopsMeetEachTileOnceAndInOrder) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const DrawnKernel drawn(seed);
    for (const Kernel& kernel : lower(drawn.function, drawn.schedule).kernels) {
      const TileGrid grid(kernel.loops->space.value(), kernel.tile, {});
      int64_t position = 0;
      ReadWith reader([&](const TileRun& run) {
        for (int64_t tile = 0; run.is_tile && tile < run.count; ++tile)
          EXPECT_EQ(kernel.loops->instruction(run, tile, 0).tile, grid.box(grid.index(position++)).origin) << seed;
        return !testing::Test::HasFailure();
      });
      kernel.loops->walk_all(reader);
      ASSERT_EQ(position, grid.tiles()) << seed;
    }
  }
}

TEST(TileClassesProperty, GiveTheRightElementsAndABoundBelowTheCycles) {
  int bounded = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const DrawnKernel drawn(seed);
    const Program program = lower(drawn.function, drawn.schedule);
    const GlobalTensor& input = *std::ranges::find_if(program.tensors, &GlobalTensor::is_input);
    const Result result = simulate(program, {{input.name, Tensor::random(input.type)}});
    ASSERT_TRUE(result.verified()) << seed;

    const ScheduledPlan plan = schedule_graph(drawn.function.graph(), drawn.schedule, Machine(), {});
    if (plan.entries.size() > 1) continue;
    const Choice& choice = plan.entries[0].priced.value().choice;
    const Bound bound(*choice.tiling, program, L2(program).residency(choice.tiling->traffic()));
    EXPECT_LE(bound.cycles(choice.distribution(), choice.buffers), real(result.report.cycles)) << seed;
    EXPECT_LE(Bound::of_grid(choice.tiling->group(), choice.tiling->grid()), real(result.report.cycles)) << seed;
    ++bounded;
  }
  EXPECT_GT(bounded, 100);
}

}  // namespace
}  // namespace tilelab::internal
