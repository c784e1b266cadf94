// Graphs of several operators: what fuses, and that no schedule changes a result.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;

std::vector<std::size_t> ops_per_kernel(const Function& function, const Schedule& schedule = {}) {
  std::vector<std::size_t> counts;
  for (const Kernel& kernel : lower(function, schedule).kernels) counts.push_back(kernel.ops.size());
  return counts;
}

TEST(Fusion, KeepsAChainAndItsReductionInOneKernel) {
  Function function("chain");
  const Value x = function.input("x", {8, 30}, DType::fp16);
  exp(x);  // unused
  function.output("y", reduce_max(relu(mul(pad(x, {1, 1}), 2)), {.axes = DimList{1}}));
  EXPECT_THAT(ops_per_kernel(function), ElementsAre(4));
  EXPECT_THAT(ops_per_kernel(function, {.fuse = false}), ElementsAre(1, 1, 1, 1));
  EXPECT_EQ(time_program(lower(function)).bytes_written, 8 * 2);
}

TEST(Fusion, KeepsSharedResultsAndOutputsButStopsAtConflictingSchedules) {
  const auto kernels = [](const std::function<Value(Function&, const Value&)>& finish) {
    Function function("two");
    function.output("y", finish(function, neg(function.input("x", {64}, DType::fp32)).scheduled({.buffers = 1})));
    return ops_per_kernel(function);
  };
  EXPECT_THAT(kernels([](Function&, const Value& t) { return mul(t, t); }), ElementsAre(2));
  EXPECT_THAT(kernels([](Function&, const Value& t) { return add(t, abs(t)); }), ElementsAre(3));
  EXPECT_THAT(kernels([](Function&, const Value& t) { return abs(t).scheduled({.buffers = 2}); }), ElementsAre(1, 1));
  EXPECT_THAT(kernels([](Function& function, const Value& t) {
                function.output("t", t);
                return abs(t);
              }),
              ElementsAre(2));
}

TEST(Fusion, TakesAtMost32OpsWhichShareOneTemporary) {
  Function function("long");
  Value value = function.input("x", {64}, DType::fp32);
  for (int op = 0; op < 40; ++op) value = neg(value);
  function.output("y", value);
  EXPECT_THAT(ops_per_kernel(function), ElementsAre(8, 32));
  EXPECT_EQ(lower(function, {.tile = {64}, .buffers = 1}).kernels[1].ub_bytes(), 3 * 256);
}

TEST(GlobalMemory, FreesAnIntermediateAfterItsLastUse) {
  Function function("chain");
  Value value = function.input("x", {256}, DType::fp32);
  for (int op = 0; op < 10; ++op) value = neg(value);
  function.output("y", value);
  // The input, and one kernel's operand and result.
  EXPECT_EQ(lower(function, {.fuse = false}, Machine().with("memory_bytes", 3 * 1024)).kernels.size(), 10);
  EXPECT_THROW(lower(function, {.fuse = false}, Machine().with("memory_bytes", 3 * 1024 - 1)), Error);
}

/// The same graph and logical elements for one `seed`. `variant` chooses the layout, the slack and the schedule.
Tensor run_variant(std::uint64_t seed, std::uint64_t variant) {
  Function function("random");
  Trial graph(function, seed);
  Trial setting(function, variant * 7919 + seed);
  const Shape shape = graph.shape();
  const Value x = setting.input(shape, graph.dtype());
  function.output("y", random_graph(graph, x));

  Tensor input = Tensor::random(x.type(), seed);
  const Tensor junk = Tensor::random({x.type().padded_shape(), x.type().dtype()}, variant);
  for_each_index(variant % 2 == 0 ? junk.shape() : Shape{0}, [&](const Dims& at) {
    if (!Box::whole(shape).contains(at)) input.set_bits(at, junk.bits(at));
  });
  const Schedule schedule{.tile = {setting.between(1, 3), setting.between(1, 9), setting.between(1, 40)},
                          .cores = static_cast<int>(setting.between(1, 48)),
                          .buffers = static_cast<int>(setting.between(1, 4)),
                          .fuse = variant != 1};
  const Result result = simulate(lower(function, variant == 0 ? Schedule() : schedule), {{"x0", input}});
  EXPECT_TRUE(result.verified());
  EXPECT_GE(result.report.cycles, result.report.bound_cycles);
  return result.outputs.at("y").logical();
}

TEST(GraphProperty, LayoutScheduleFusionAndSlackNeverChangeAResult) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Tensor first = run_variant(seed, 0);
    for (std::uint64_t variant = 1; variant < 3; ++variant) {
      const Tensor other = run_variant(seed, variant);
      ASSERT_EQ(other.type(), first.type());
      ASSERT_TRUE(std::ranges::equal(other.bytes(), first.bytes()));
    }
  }
}

}  // namespace
}  // namespace tilelab::test
