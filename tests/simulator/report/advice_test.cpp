// The cycle breakdown, the roofline and the advice drawn from them.
#include <gmock/gmock.h>

#include "helpers/evaluate.hpp"

namespace tilelab::test {
namespace {

using ::testing::HasSubstr;

Report timed_relu(const Shape& shape, const Schedule& schedule, const Machine& machine = {}) {
  Function function("relu");
  function.output("y", relu(function.input("x", shape, DType::fp16)));
  return time_program(lower(function, schedule, machine));
}

/// Adds up each critical core's events, and the gaps between them.
void expect_breakdowns_match_the_events(const Program& program, const Report& report) {
  struct Tally {
    int64_t busy = 0;
    int64_t gaps = 0;
    int64_t end = 0;
  };
  std::vector<PerPipe<Tally>> tallies(report.kernels.size());
  for_each_event(program, [&](const Event& event) {
    const KernelReport& kernel = report.kernels[event.kernel];
    if (event.instruction.core != kernel.critical_core) return;
    const Pipe pipe = info(event.instruction.op.opcode).pipe;
    const int64_t start = event.start_cycle - kernel.start_cycle - kernel.breakdown[pipe].launch;
    Tally& tally = tallies[event.kernel][pipe];
    tally = {tally.busy + event.cycles - event.wait_memory, tally.gaps + start - tally.end, start + event.cycles};
  });
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    for (const Pipe pipe : report.kernels[index].pipes) {
      const Breakdown& times = report.kernels[index].breakdown[pipe];
      EXPECT_EQ(times.busy, tallies[index][pipe].busy);
      EXPECT_EQ(times.wait_data + times.wait_buffer, tallies[index][pipe].gaps);
      EXPECT_EQ(times.launch + tallies[index][pipe].end + times.idle, report.kernels[index].cycles);
    }
  }
}

TEST(BreakdownProperty, EveryCycleIsAccountedForAndNoneBeatsTheRoofline) {
  const std::vector<std::string> machines = Machine::builtin_names();
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Function function("random");
    Trial trial(function, seed);
    function.output("y", random_graph(trial, trial.input()));
    const Machine machine =
        Machine::named(machines[seed % machines.size()]).with("memory_gb_per_s", seed % 2 == 0 ? 20 : 1600);
    const Schedule schedule{.tile = {trial.between(1, 9), trial.between(1, 40)},
                            .cores = static_cast<int>(trial.between(1, 40)),
                            .buffers = static_cast<int>(trial.between(1, 4))};
    const Program program = lower(function, schedule, machine, {.cache = static_cast<Cache>(seed / 2 % 2)});
    const Report report = time_program(program);
    expect_breakdowns_match_the_events(program, report);
    for (const KernelReport& kernel : report.kernels) {
      EXPECT_GE(kernel.cycles, kernel.bound_cycles);
      EXPECT_FALSE(kernel.advice.empty());
    }
  }
}

TEST(TimingProperty, ShortCutsGiveExactlyTheCyclesOfThePlainModel) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Function function("long runs");
    Trial trial(function, seed);
    const Value x = function.input("x", {trial.between(8, 16), 16 * trial.between(9, 70) + trial.between(0, 1)},
                                   trial.float_dtype());
    function.output("y", seed % 4 == 0   ? to_layout(x, Layout::row_major)
                         : seed % 4 == 1 ? random_pad(trial, x)
                                         : random_graph(trial, x));
    const Machine machine =
        Machine().with("memory_gb_per_s", static_cast<double>(trial.between(1, 4))).with("line_bytes", 64);
    const Program program = lower(function,
                                  {.tile = {trial.between(1, 2), int64_t{1} << trial.between(1, 4)},
                                   .cores = static_cast<int>(trial.between(1, 3)),
                                   .buffers = static_cast<int>(trial.between(1, 4))},
                                  machine);
    // Listed one by one, the micro-ops have no classes and no stretches.
    Program plain = program;
    for (Kernel& kernel : plain.kernels) {
      std::vector<Instruction> instructions;
      kernel.for_each_instruction(
          [&](const Instruction& instruction) { return instructions.emplace_back(instruction).core >= 0; });
      kernel.set_instructions(instructions);
    }
    const Report quick = time_program(program);
    const Report slow = time_program(plain);
    EXPECT_EQ(quick.cycles, slow.cycles);
    EXPECT_EQ(quick.busy_cycles.values, slow.busy_cycles.values);
    EXPECT_NEAR(quick.assumed_share, slow.assumed_share, 1e-9);
  }
}

TEST(Roofline, DoesNotDependOnTheSchedule) {
  const int64_t bound = timed_relu({512, 512}, {}).bound_cycles;
  EXPECT_EQ(timed_relu({512, 512}, {.tile = {3, 7}, .cores = 2, .buffers = 1}).bound_cycles, bound);
}

TEST(Roofline, CountsOnlyTheRowsThatAreRead) {
  Function function("seam");
  const Value ends = pad(pad(function.input("x", {4096, 64}, DType::fp32), {0, 0, 2, 0}, {.mode = PadMode::circular}),
                         {0, 0, 0, -4094});
  function.output("y", add(ends, function.input("b", {256, 1, 1}, DType::fp32)));
  const auto bound = [&](const Schedule& schedule) { return time_program(lower(function, schedule)).bound_cycles; };
  EXPECT_EQ(bound({.tile = {1, 1, 64}}), bound({.tile = {256, 1, 16}}));
}

TEST(Advice, NamesWhatCostsMost) {
  // 28 bytes stream in 28 / 67 of a cycle, but their block and their burst take 32 / 67 + 27.
  EXPECT_THAT(timed_relu({8192, 1400}, {.tile = {1024, 14}, .cores = 48, .buffers = 2}).advice,
              HasSubstr("Stored rows of 28 bytes take 32 in the UB, and reach 2% of the link rate"));
  EXPECT_THAT(timed_relu({2048, 2048}, {.tile = {1, 256}, .cores = 48, .buffers = 2}).advice,
              HasSubstr("Transfers of 512 bytes"));
  EXPECT_THAT(timed_relu({2048, 2048}, {.cores = 2}).advice, HasSubstr("only 2 of 48 cores"));
  EXPECT_THAT(timed_relu({8, 8}, {}).advice, HasSubstr("Launching 1 core"));
  EXPECT_THAT(timed_relu({8192, 8192}, {}).advice, HasSubstr("The shared memory sets the pace"));
}

TEST(Breakdown, CountsLanesAndAssumedCycles) {
  // A repeat has 128 fp16 lanes.
  EXPECT_DOUBLE_EQ(timed_relu({1, 32}, {.tile = {1, 32}}).lanes_used, 0.25);

  Machine trusted;
  for (const std::string& key : trusted.keys()) trusted = trusted.with(key, trusted.get(key).value, Source::measured);
  EXPECT_EQ(timed_relu({4, 32}, {}, trusted).assumed_share, 0);
  const Report report = timed_relu({4, 32}, {}, trusted.with("launch.base_us", 2).with("launch.per_core_us", 0));
  EXPECT_DOUBLE_EQ(report.assumed_share, 2.0 * 1850 / static_cast<double>(report.cycles));
}

TEST(Breakdown, ALoadDoesNotQueueBehindStoresThatStartAfterIt) {
  // Each image ends in many tiles that only store, during which the next image's first load can run.
  Function function("tall");
  function.output("y", pad(function.input("x", {4, 32, 256}, DType::fp16), {0, 0, 0, 640}));
  const Report report = time_program(lower(function, {.tile = {32, 256}, .cores = 1, .buffers = 2}));
  EXPECT_EQ(report.kernels[0].breakdown[Pipe::MTE2].wait_memory, 0);
}

TEST(Breakdown, ALoadOvertakesALaterStoreOnABusyMemory) {
  // Tiny loads, and vector work about as long as a store's turn on the memory: all three should overlap.
  Function function("wide");
  function.output("y", pad(function.input("x", {314 * 25 * 40, 2}, DType::fp16), {2, 30}));
  const KernelReport kernel = time_program(lower(function, {.tile = {314, 34}, .cores = 25, .buffers = 2})).kernels[0];
  const Breakdown& times = kernel.breakdown[kernel.critical_pipe];
  EXPECT_LT(times.wait_data + times.wait_buffer, times.busy / 10);
}

TEST(Cache, ACachedInputIsReadFromTheL2) {
  const auto report = [](double cached) {
    Function function("sum");
    function.output("y", reduce_sum(function.input("x", {4096, 4096}, DType::fp32, {.cached = cached}), {DimList{0}}));
    return time_program(lower(Suite::parse(to_json(function)).function()));
  };
  EXPECT_LT(report(1).cycles, report(0.5).cycles);
  EXPECT_LT(report(0.5).cycles, report(0).cycles);
  EXPECT_LE(report(1).graph_bound_cycles, report(1).cycles);
}

TEST(Cache, AWarmRunIsFasterOnlyIfItFitsTheL2) {
  const auto speedup = [](int64_t rows) {
    Function function("relu");
    function.output("y", relu(function.input("x", {rows, 4096}, DType::fp16)));
    const auto cycles = [&](Cache cache) {
      return static_cast<double>(
          time_program(lower(function, {.tile = {4, 4096}, .cores = 48, .buffers = 2}, {}, {.cache = cache})).cycles);
    };
    return cycles(Cache::cold) / cycles(Cache::warm);
  };
  EXPECT_GT(speedup(8192), 2);   // 128 MiB of traffic in an L2 of 192
  EXPECT_EQ(speedup(32768), 1);  // 512 MiB
}

}  // namespace
}  // namespace tilelab::test
