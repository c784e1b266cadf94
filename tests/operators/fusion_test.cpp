// Fusion of whole graphs: what becomes one kernel, that results and bounds hold, and that faults inside are named.
#include <gmock/gmock.h>

#include "helpers/copy_operator.hpp"
#include "helpers/evaluate.hpp"
#include "helpers/support.hpp"

namespace tilelab::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result run_on_random_inputs(const Program& program) {
  Tensors inputs;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) inputs.emplace(tensor.name, Tensor::random(tensor.type, inputs.size()));
  }
  return simulate(program, inputs);
}

ReduceOptions keeping_axes(DimList axes) { return {.axes = std::move(axes), .keepdims = true}; }

/// One more value, made from `input` and perhaps from an earlier one that fits it.
Value random_shared_step(Trial& trial, const Value& input, const std::vector<Value>& earlier, bool float_sums) {
  const TensorType type = input.type();
  const int64_t kind = trial.between(0, 9);
  if (kind == 0 && volume(type.shape()) < 2000) return random_pad(trial, input);
  if (kind == 1) return random_rearrangement(trial, input);
  if (kind == 2) return slice(input, {-1}, {-1000}, {.axes = DimList{trial.axis(input)}, .steps = DimList{-2}});
  if (kind == 3 && float_sums && is_float(type.dtype())) return softmax(input, static_cast<int>(trial.axis(input)));
  if (kind <= 5) {
    std::vector<int64_t> axes = shuffled_axes(trial, input);
    axes.resize(trial.between(1, std::min(2, type.rank())));
    const auto reduce = std::array{reduce_max, reduce_min, reduce_sum};
    return input - reduce[trial.between(0, float_sums || !is_float(type.dtype()) ? 2 : 1)](input, keeping_axes(axes));
  }
  if (kind == 6) return random_elementwise(trial, input);
  std::vector<Value> alike;
  for (const Value& value : earlier) {
    if (value.type().shape() == type.shape() && value.type().dtype() == type.dtype()) alike.push_back(value);
  }
  const Value other = alike[trial.between(0, std::ssize(alike) - 1)];
  return kind == 7 ? input * other : kind == 8 ? other + input : where(less(input, other), input, 1);
}

Function random_shared_graph(std::uint64_t seed, bool float_sums) {
  Function function("shared");
  Trial trial(function, seed);
  std::vector<Value> values = {trial.input()};
  const auto one_of_last = [&](int64_t count) {
    return values[trial.between(std::max<int64_t>(0, std::ssize(values) - count), std::ssize(values) - 1)];
  };
  for (int64_t steps = trial.between(3, 7); steps > 0; --steps)
    values.push_back(random_shared_step(trial, one_of_last(2), values, float_sums));
  function.output("y", trial.between(0, 3) == 0 ? random_reduction(trial, values.back(), float_sums) : values.back());
  for (int64_t more = trial.between(0, 2); more > 0; --more)
    function.output("z" + std::to_string(more), one_of_last(std::ssize(values) - 1));
  return function;
}

/// Fusion off, the default, and two random schedules: one without a tile, since a given tile may cut rows.
std::vector<Schedule> schedules_to_compare(std::uint64_t seed) {
  Trial trial(Function("schedules"), ~seed);
  const auto up_to = [&](int most) { return static_cast<int>(trial.between(1, most)); };
  return {{.fuse = false},
          {},
          {.cores = up_to(48), .buffers = up_to(max_buffers)},
          {.tile = {up_to(3), up_to(9), up_to(100)}, .cores = up_to(48), .buffers = up_to(max_buffers)}};
}

/// Float sums depend on their order, so with them each op is only held to its own error bound.
/// The least or greatest of 0 and -0 may be either too, but the seeds below never show that.
void check_shared_graphs(std::uint64_t first_seed, std::uint64_t graphs, bool float_sums) {
  std::uint64_t fused = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + graphs; ++seed) {
    SCOPED_TRACE(seed);
    const Function function = random_shared_graph(seed, float_sums);
    std::vector<Result> results;
    for (const Schedule& schedule : schedules_to_compare(seed))
      results.push_back(run_on_random_inputs(lower(function, schedule)));
    for (const Result& result : results) {
      SCOPED_TRACE(&result - results.data());
      EXPECT_TRUE(result.verified());
      EXPECT_GE(result.report.cycles, result.report.bound_cycles);
      for (const Result& other : results) EXPECT_GE(result.report.cycles, other.report.graph_bound_cycles);
      if (float_sums) continue;
      for (const auto& [name, separate] : results[0].outputs)
        EXPECT_TRUE(std::ranges::equal(result.outputs.at(name).logical().bytes(), separate.logical().bytes())) << name;
    }
    fused += results[1].report.kernels.size() < results[0].report.kernels.size() ? 1 : 0;
  }
  EXPECT_GT(fused, graphs / 2);
}

TEST(GraphFusionProperty, KeepsEveryBitAndBeatsNoBound) { check_shared_graphs(0, 40, false); }

TEST(GraphFusionProperty, KeepsFloatSumsWithinTheirErrorAndBeatsNoBound) { check_shared_graphs(1000, 20, true); }

/// Its reference copies, but its tiles negate.
Value planted_fault(const Value& input) {
  const auto bind = [](const Call& call) {
    Operation operation = bind_copy(call);
    operation.access = {Access::aligned(call.input().shape(), call.input().shape())};
    operation.expand = [](Tile& tile) {
      const View source = tile.load(0, tile.box());
      const View result = tile.allocate(source.shape, source.dtype);
      tile.compute_with_number(Opcode::MUL, result, source, Scalar(-1).bits(source.dtype));
      return result;
    };
    return operation;
  };
  return call(std::make_shared<const Operator>(Operator{.name = "faulty", .bind = bind}), {input}).named("culprit");
}

TEST(GraphFusion, NamesAFaultAtAnyPlaceInAKernel) {
  const std::vector<std::function<Value(const Value&)>> steps = {
      [](const Value& x) { return x * x + x; }, [](const Value& x) { return sigmoid(x); },
      [](const Value& x) { return x - reduce_mean(x, keeping_axes({1})); }, [](const Value& x) { return exp(x); },
      [](const Value& x) { return x + 1; }};
  for (std::size_t place = 0; place < steps.size(); ++place) {
    SCOPED_TRACE(place);
    Function function("spoiled");
    Value value = function.input("x", {12, 40}, DType::fp32);
    for (std::size_t step = 0; step < steps.size(); ++step)
      value = steps[step](step == place ? planted_fault(value) : value);
    function.output("y", value);
    const Result result = run_on_random_inputs(lower(function));
    ASSERT_EQ(result.report.kernels.size(), 1);
    ASSERT_FALSE(result.mismatches.empty());
    for (const Mismatch& mismatch : result.mismatches) {
      EXPECT_EQ(mismatch.op, "culprit");
      EXPECT_THAT(mismatch.outputs, ElementsAre("y"));
    }
  }
}

void expect_one_verified_kernel(Function function, const Value& output) {
  function.output("y", output);
  const Result result = run_on_random_inputs(lower(function));
  EXPECT_TRUE(result.verified());
  EXPECT_EQ(result.report.kernels.size(), 1) << result.report.kernels.at(0).why_separate;
}

TEST(GraphFusion, RunsAHandWrittenMaskedSoftmaxAsOneKernel) {
  Function function("masked");
  const Value x = fillpad(function.input("x", {3, 8, 64}, DType::fp32),
                          {.value = Scalar::min(), .axes = DimList{2}, .lengths = DimList{64, 1, 37}});
  const Value powers = exp(x - reduce_max(x, keeping_axes({2})));
  expect_one_verified_kernel(function, powers / reduce_sum(powers, keeping_axes({2})));
}

TEST(GraphFusion, RunsLayerNormAsOneKernel) {
  Function function("norm");
  const Value x = function.input("x", {48, 256}, DType::fp16);
  expect_one_verified_kernel(function, layer_norm(x, {.weight = function.input("w", {256}, DType::fp16),
                                                      .bias = function.input("b", {256}, DType::fp16)}));
}

TEST(GraphFusion, RunsSwigluAsOneKernel) {
  Function function("swiglu");
  const Value x = function.input("x", {16, 256}, DType::fp16);
  const Value gate = slice(x, {0}, {128}, {.axes = DimList{1}});
  expect_one_verified_kernel(function, gate * sigmoid(gate) * slice(x, {128}, {256}, {.axes = DimList{1}}));
}

TEST(GraphFusion, MakesFractalNzInOneKernel) {
  Function function("fractal");
  const Value padded = pad_to(function.input("x", {50, 70}, DType::fp16), {64, 80});
  expect_one_verified_kernel(function, permute(reshape(padded, {4, 16, 5, 16}), {2, 0, 1, 3}));
}

TEST(GraphFusion, SaysWhichTensorOfATooLongRowGoesThroughMemory) {
  Function function("long");
  const Value x = function.input("x", {48, 100000}, DType::fp32);
  function.output("y", x - reduce_max(x, keeping_axes({1})).named("peak"));
  const Report report = time_program(lower(function));
  ASSERT_GE(report.kernels.size(), 2);
  EXPECT_THAT(report.kernels.end()[-2].why_separate,
              ::testing::AllOf(HasSubstr("peak"), HasSubstr("doesn't fit the UB")));
  EXPECT_EQ(report.kernels.back().why_separate, "");
}

TEST(GraphFusion, RepeatsCheapOpsInEachKernelOfATooLongRow) {
  constexpr int64_t bytes = 3 * 60000 * 2;
  Function function("long");
  function.output("y", softmax(function.input("x", {3, 60000}, DType::fp16), 1));
  const Result result = run_on_random_inputs(lower(function));
  EXPECT_TRUE(result.verified());
  // The maximum, the sum and the result each read x, and only a few numbers a row pass between them.
  EXPECT_EQ(result.report.bytes_read / (bytes / 10), 30);
  EXPECT_EQ(result.report.bytes_written / (bytes / 10), 10);
}

TEST(GraphFusion, StoresAResultThatIsSmallerThanItsInputs) {
  Function function("sum");
  const Value sum = function.input("a", {3, 60000}, DType::fp32) + function.input("b", {3, 60000}, DType::fp32);
  function.output("y", sum - reduce_max(sum, keeping_axes({1})));
  EXPECT_GE(time_program(lower(function)).bytes_written, 2 * 3 * 60000 * 4);
}

int64_t cycles_of(const Function& function, const Schedule& schedule = {}) {
  return time_program(lower(function, schedule)).cycles;
}

TEST(GraphFusion, CutsAtAReshapeThatMergesLongRows) {
  // A tile of the result needs whole rows of the input: the first don't fit the UB, and the second nearly fill it.
  for (const Shape& shape : {Shape{2, 500000}, Shape{64, 15000}}) {
    Function function("flat");
    function.output("y", relu(reshape(neg(function.input("x", shape, DType::fp32)), {-1})));
    EXPECT_LE(cycles_of(function), cycles_of(function, {.fuse = false}));
  }
}

/// The graphs in which `e` is read through a reshape to `shape`, and by something else.
std::vector<Function> with_a_second_reader(const TensorType& type, const Shape& shape) {
  std::vector<Function> functions;
  for (int kind = 0; kind < 5; ++kind) {
    Function& function = functions.emplace_back("shared");
    const Value e = abs(function.input("x", type));
    if (kind == 0) function.output("z", neg(e));
    function.output("y", kind == 3 ? reshape(e, shape) : relu(reshape(e, shape)));
    if (kind > 0) function.output("z", kind == 2 ? e : kind == 4 ? neg(reshape(e, {-1})) : neg(e));
  }
  return functions;
}

TEST(GraphFusion, FusesAReshapeWhoseInputHasASecondReader) {
  for (const Shape& shape : {Shape{64, 8, 32}, Shape{8, 8, 256}, Shape{512, 32}}) {
    for (const Function& function : with_a_second_reader({{64, 256}, DType::fp32}, shape)) {
      const Result result = run_on_random_inputs(lower(function));
      EXPECT_TRUE(result.verified());
      EXPECT_EQ(result.report.kernels.size(), 1) << shape << result.report.kernels[0].why_separate;
    }
  }
}

TEST(GraphFusionProperty, StoresEachElementOnceBesideAReshape) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(Function("sizes"), seed);
    const int64_t a = trial.between(1, 6);
    const int64_t b = trial.between(2, 9);
    const int64_t c = trial.between(2, 20);
    const std::array shapes = {Shape{a, b, c}, Shape{a * b, c}, Shape{a, b * c}, Shape{c, b, a}, Shape{a * b * c, 1}};
    const TensorType type(shapes[trial.between(0, 4)], DType::fp16, seed % 3 == 0 ? Layout::tile : Layout::row_major);
    for (const Function& function : with_a_second_reader(type, shapes[trial.between(0, 4)])) {
      const Schedule schedule{.tile = {trial.between(1, 3), trial.between(1, 9), seed % 2 == 0 ? 200 : 7}};
      const Result result = run_on_random_inputs(lower(function, schedule));
      EXPECT_TRUE(result.verified());
      if (result.report.kernels.size() == 1) {
        EXPECT_LE(result.report.bytes_written, 2 * a * b * c * 2);
      }
    }
  }
}

TEST(GraphFusion, CutsAtAReshapeBeforeItCutsANorm) {
  Function function("tokens");
  const Value x = function.input("x", {392, 16, 24}, DType::fp16);
  function.output("y", layer_norm(reshape(x + function.input("b", {24}, DType::fp16), {2, 196, 384})));
  EXPECT_EQ(lower(function).kernels.size(), 2);
}

TEST(GraphFusion, DoesNotComputeAllWindowsForEachOne) {
  Function function("windows");
  const Value scores = reshape(function.input("x", {128, 3, 49, 49}, DType::fp16) * 0.5, {2, 64, 3, 49, 49});
  const Value masked = scores + function.input("mask", {1, 64, 1, 49, 49}, DType::fp16);
  function.output("y", softmax(reshape(masked, {128, 3, 49, 49}), -1));
  EXPECT_LE(cycles_of(function), cycles_of(function, {.fuse = false}));
}

TEST(GraphFusion, WeighsAKernelThatEndsInASplitReduction) {
  Function function("columns");
  const Value shares = softmax(function.input("x", {1024, 4096}, DType::fp16), 0);
  function.output("y", pad(rms_norm(reshape(shares, {32, 32, 4096})), {1, 2}));
  EXPECT_LE(cycles_of(function) * 4, cycles_of(function, {.fuse = false}) * 5);
}

TEST(GraphFusion, StaysLegalWhereARowLeavesNoRoomForPartialResults) {
  for (int64_t row = 7000; row <= 9000; row += 250) {
    Function function("full");
    const Value x =
        slice(softmax(function.input("x", {128, 2 * row}, DType::fp16), -1), {0}, {row}, {.axes = DimList{1}});
    function.output("y", reduce_mean(exp(x - reduce_mean(x, keeping_axes({1}))), keeping_axes({0})));
    EXPECT_TRUE(time_program(lower(function)).violations.empty()) << row;
  }
}

TEST(GraphFusion, LoadsANormsWeightOnceACore) {
  Function function("norm");
  const Value x = function.input("x", {64, 256}, DType::fp32);
  function.output("y", rms_norm(x, {.weight = function.input("w", {256}, DType::fp32)}));
  const Result result = run_on_random_inputs(lower(function, {.tile = {2, 256}, .cores = 4}));
  EXPECT_TRUE(result.verified());
  EXPECT_EQ(result.report.bytes_read, (64 + 4) * 256 * 4);
}

TEST(GraphFusion, BroadcastsAReductionIntoOneThatIsSplitOverCores) {
  Function function("split");
  const Value x = function.input("x", {5, 7, 33, 2}, DType::fp32, {.layout = Layout::tile});
  const Value t = x - reduce_min(x, keeping_axes({0, 1}));
  function.output("y", t - reduce_min(t, keeping_axes({2, 3})));
  function.output("t", t);
  EXPECT_TRUE(run_on_random_inputs(lower(function, {.cores = 48, .buffers = 1})).verified());
}

TEST(ReplaceableOperator, GivesWayToAPluginOnce) {
  Registry registry = builtin_operators();
  registry.add({.name = "softmax", .bind = bind_copy});
  const auto own = [&](const Value& x) { return call(registry.find("softmax"), {x}); };
  EXPECT_THAT(evaluate(Shape{3}, own).values(), ElementsAre(0, 1, 2));
  EXPECT_THAT(evaluate(Shape{1}, [](const Value& x) { return softmax(x, 0); }).values(), ElementsAre(1));
  for (const char* name : {"softmax"})
    EXPECT_THAT(message_of([&] { registry.add({.name = name, .bind = bind_copy}); }), HasSubstr("name is taken"));
}

TEST(Fusion, ACutLetsOpsFitTogetherThatDidNot) {
  Function function("cut");
  const Value sums = reduce_sum(function.input("x", {255, 49, 3}, DType::int8), {.axes = DimList{1}});
  const Value part = slice(sums, {0, 58}, {2, 195}, {.axes = DimList{1, 0}, .steps = DimList{3, 1}});
  function.output("y", softmax(cast(part, DType::bf16), 0));
  const Program program = lower(function);
  // The sum, the slice, and the cast with its softmax.
  EXPECT_EQ(program.kernels.size(), 3);
  EXPECT_LT(time_program(program).cycles, time_program(lower(function, {.fuse = false})).cycles);
}

}  // namespace
}  // namespace tilelab::test
