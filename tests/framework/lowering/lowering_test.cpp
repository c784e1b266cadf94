// No schedule changes a result, and one that the machine can't run is refused.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <tilelab/lower.hpp>
#include <tilelab/operators.hpp>
#include <tilelab/simulate.hpp>

#include "helpers/dtypes.hpp"
#include "helpers/graphs.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// From `low` to `high`, both included, and over the whole range from the first case on.
int drawn(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

TensorType drawn_type() {
  const int rank = drawn(1, 3);
  const DType dtype = test::arithmetic_dtypes.at(drawn(0, test::arithmetic_dtypes.size() - 1));
  Shape shape;
  Shape storage;
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(drawn(1, axis == rank - 1 ? 40 : 6));
    storage.push_back(shape[axis] + drawn(0, 2));
  }
  if (rank > 1 && drawn(0, 3) == 0) return {shape, dtype, Layout::tile};
  return {shape, dtype, Layout::row_major, storage};
}

Schedule drawn_schedule(const Shape& shape) {
  Schedule schedule{.cores = drawn(1, 48), .buffers = drawn(1, max_buffers), .fuse = drawn(0, 1) == 1};
  for (const int64_t extent : shape) schedule.tile.push_back(drawn(1, static_cast<int>(extent) + 1));
  return schedule;
}

/// A pad that may crop on any side, and leaves at least one element.
struct DrawnPad {
  explicit DrawnPad(const Shape& input) {
    for (const int64_t extent : input) {
      const int before = drawn(1 - static_cast<int>(extent), 5);
      const int after = drawn(1 - static_cast<int>(extent) - std::min(before, 0), 5);
      origin.push_back(before);
      shape.push_back(extent + before + after);
      amounts.insert(amounts.begin(), {before, after});
    }
  }

  std::vector<int64_t> amounts;
  Dims origin;
  Shape shape;
};

void require_result(const Function& function, const Tensor& input, const Shape& shape,
                    const std::vector<double>& expected) {
  const Program program = lower(function, drawn_schedule(shape));
  const Result result = simulate(program, {{"x", input}});
  RC_ASSERT(result.verified());
  RC_ASSERT(result.outputs.at("y").values() == expected);
  RC_ASSERT(time_program(program).cycles == result.report.cycles);
  RC_ASSERT(result.report.bound_cycles <= result.report.cycles);
}

TEST(Lowering, NoScheduleChangesAChainOfPads) {
  EXPECT_TRUE(rc::check([] {
    const Tensor input = Tensor::random(drawn_type());
    const DrawnPad first(input.shape());
    const DrawnPad second(first.shape);
    Function function("chain");
    const Value inner = pad(function.input("x", input.type()), first.amounts, {.value = 3});
    function.output("y", pad(inner, second.amounts, {.value = 5}));
    const Tensor between =
        Tensor::from_values({first.shape, input.dtype()}, test::plain_pad(input, first.origin, first.shape, 3));
    require_result(function, input, second.shape, test::plain_pad(between, second.origin, second.shape, 5));
  }));
}

TEST(Lowering, NoScheduleChangesAFillPad) {
  EXPECT_TRUE(rc::check([] {
    const Tensor input = Tensor::random(drawn_type());
    const Shape& shape = input.type().padded_shape();
    Function function("filling");
    function.output("y", fillpad(function.input("x", input.type()), {.value = 3}));
    require_result(function, input, shape, test::plain_pad(input, Dims::filled(shape.rank(), 0), shape, 3));
  }));
}

TEST(Lowering, HostThreadsChangeNeitherElementsNorCycles) {
  // Smaller kernels run on one thread whatever is asked.
  const Tensor input = Tensor::random({{300, 300}, DType::fp32});
  const Program program = lower(test::pad_graph(input.type(), {3, -1, -2, 9}), {.tile = {16, 64}, .cores = 7});
  const Result alone = simulate(program, {{"x", input}}, {.threads = 1});
  EXPECT_TRUE(alone.verified());
  for (const int threads : {0, 2}) {
    const Result shared = simulate(program, {{"x", input}}, {.verify = false, .threads = threads});
    EXPECT_TRUE(std::ranges::equal(shared.outputs.at("y").bytes(), alone.outputs.at("y").bytes()));
    EXPECT_EQ(shared.report.cycles, alone.report.cycles);
    EXPECT_EQ(shared.report.busy_cycles.values, alone.report.busy_cycles.values);
  }
}

TEST(Lowering, TheDefaultScheduleFitsASmallUbAndUsesTheCores) {
  const Machine machine = Machine().with("ub_bytes", 4096).with("cores", 4);
  const Program program = lower(test::pad_graph({{512, 2000}, DType::fp32}, {1, 1}), {}, machine);
  EXPECT_LE(program.kernels.at(0).ub_bytes(), 4096);
  EXPECT_EQ(program.kernels.at(0).cores, 4);
}

TEST(Lowering, ALongProgramsPackedKernelsRunAsItsFirstOnesDo) {
  Function function("long");
  Value value = function.input("x", {3, 40}, DType::fp32);
  const Tensor input = Tensor::random(value.type());
  for (int op = 0; op < 1100; ++op) value = neg(value);
  function.output("y", value);
  const Result result = simulate(lower(function, {{2, 16}, 2, 2, false}), {{"x", input}});
  EXPECT_TRUE(result.verified());
  EXPECT_EQ(result.outputs.at("y").values(), input.values());
  EXPECT_EQ(result.report.kernels.at(1098).cycles, result.report.kernels.at(2).cycles);
}

TEST(Lowering, RefusesAScheduleThatTheMachineCannotRun) {
  const auto refusal = [](const Schedule& schedule) {
    return test::message_of([&] { lower(test::pad_graph({{512, 512}, DType::fp32}, {1, 1}), schedule); });
  };
  EXPECT_THAT(refusal({.tile = {512, 512}}), AllOf(HasSubstr("schedule.tile"), HasSubstr("UB")));
  EXPECT_THAT(refusal({.tile = {0, 8}}), HasSubstr("schedule.tile: a tile can't be 0 long"));
  EXPECT_THAT(refusal({.cores = 0}), AllOf(HasSubstr("schedule.cores"), HasSubstr("Use 1 or more")));
  EXPECT_THAT(refusal({.buffers = 5}), AllOf(HasSubstr("schedule.buffers"), HasSubstr("Use 1 to 4")));
}

}  // namespace
}  // namespace tilelab
