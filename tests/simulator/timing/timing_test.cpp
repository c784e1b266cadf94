// Cycle counts against formulas worked out in each test.
#include <gmock/gmock.h>

#include <tilelab/check_operator.hpp>
#include <tilelab/lower.hpp>
#include <tilelab/pad.hpp>
#include <tilelab/reduce.hpp>
#include <tilelab/simulate.hpp>
#include <tilelab/trace.hpp>

#include "helpers/graphs.hpp"
#include "helpers/round_machine.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

/// Copies tiles of fp32 [16, 64] on a machine with round numbers, where one cycle is one nanosecond.
class Cycles : public testing::Test {
 protected:
  static constexpr int64_t tile_bytes = int64_t{16} * 64 * 4;
  static constexpr int64_t load = tile_bytes / 32;
  static constexpr int64_t copy = 10 + tile_bytes / 256;
  static constexpr int64_t store = tile_bytes / 64;
  static constexpr int64_t load_latency = 100;
  static constexpr int64_t store_latency = 50;
  static constexpr int64_t one_tile = load + load_latency + copy + store + store_latency;
  static int64_t launch(int64_t cores) { return 1000 + 100 * cores; }

  Report time_copy(int64_t tiles, int cores, int buffers, Cache cache = Cache::cold) const {
    return time_program(lower(test::pad_graph({{16 * tiles, 64}, DType::fp32}, {0, 0}),
                              {.tile = {16, 64}, .cores = cores, .buffers = buffers}, machine, {.cache = cache}));
  }

  Machine machine = test::round_machine();
};

TEST_F(Cycles, OneTileRunsItsPipesInTurn) {
  const Report report = time_copy(1, 1, 1);
  EXPECT_EQ(report.cycles, launch(1) + one_tile);
  EXPECT_DOUBLE_EQ(report.time_us, static_cast<double>(report.cycles) / 1000);
  EXPECT_THAT(report.busy_cycles.values, testing::ElementsAre(load, copy, store, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(report.limit, Limit::launch);
  const Breakdown& vector = report.kernels.at(0).breakdown[Pipe::V];
  EXPECT_EQ(vector.wait_data, load + load_latency);
  EXPECT_EQ(vector.idle, store + store_latency);
}

TEST(TimerProperty, SkippingLoopsAndTwinCoresChangesNoCycle) {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    Function function("nested");
    Trial trial(function, seed);
    // Even shapes on many cores make twins, and odd ones on a few make long loops.
    const bool has_twins = seed >= 20;
    const Value x = trial.input(has_twins ? Shape{4 * trial.between(2, 6), 24, 16 * trial.between(2, 5)}
                                          : Shape{trial.between(8, 20), trial.between(20, 40), trial.between(30, 70)},
                                DType::fp16);
    const Value padded = pad(x, {trial.between(0, 2), seed % 3 == 0 ? 0 : 1, 0, trial.between(0, 2)});
    function.output("y", seed % 2 == 0 ? padded : reduce_sum(padded, {DimList{1, 2}}));
    const Program program = lower(function, {.tile = {trial.between(1, 4), trial.between(4, has_twins ? 96 : 16)},
                                             .cores = static_cast<int>(trial.between(1, has_twins ? 48 : 3)),
                                             .buffers = static_cast<int>(trial.between(1, 4))});
    const Report report = time_program(program, 1);
    // Events come from a walk that skips nothing.
    PerPipe<int64_t> busy;
    int64_t last_end = 0;
    const KernelReport& last = report.kernels.back();
    for_each_event(program, [&](const Event& event) {
      busy[event.pipe] += event.cycles;
      if (event.instruction.core == last.critical_core) last_end = std::max(last_end, event.start_cycle + event.cycles);
    });
    EXPECT_EQ(busy.values, report.busy_cycles.values) << seed;
    EXPECT_EQ(last_end, report.cycles - last.breakdown[Pipe::MTE3].idle) << seed;
  }
}

TEST_F(Cycles, WithOneBufferEachLoadWaitsForTheCopyBeforeIt) {
  const Report report = time_copy(20, 1, 1);
  EXPECT_EQ(report.cycles, launch(1) + one_tile + 19 * (load + load_latency + copy));
  EXPECT_EQ(report.kernels.at(0).breakdown[Pipe::MTE2].wait_buffer, 19 * (load_latency + copy));
}

TEST_F(Cycles, WithMoreBuffersTheLoadsRunBackToBack) {
  for (int buffers = 2; buffers <= max_buffers; ++buffers) {
    const Report report = time_copy(20, 1, buffers);
    EXPECT_EQ(report.cycles, launch(1) + one_tile + 19 * load);
    EXPECT_EQ(report.limit, Limit{Pipe::MTE2});
    EXPECT_EQ(report.ub_peak_bytes, 2 * tile_bytes * buffers);
  }
}

TEST_F(Cycles, CoresShareTheTilesAndEachAddsToTheLaunch) {
  for (const int cores : {2, 5, 24}) {
    const int64_t most_tiles = (24 + cores - 1) / cores;
    EXPECT_EQ(time_copy(24, cores, 2).cycles, launch(cores) + one_tile + (most_tiles - 1) * load) << cores;
  }
}

TEST_F(Cycles, CoresShareTheMemorysBandwidth) {
  machine = machine.with("memory_gb_per_s", 4);
  for (const int cores : {1, 2, 8}) {
    const int64_t transfer = cores * tile_bytes / 4;
    const Report report = time_copy(cores, cores, 1);
    EXPECT_EQ(report.cycles, launch(cores) + transfer + load_latency + copy + transfer + store_latency);
    EXPECT_EQ(report.kernels.at(0).breakdown[Pipe::MTE2].wait_memory, transfer - load);
    EXPECT_EQ(report.limit, Limit::memory);
  }
}

TEST_F(Cycles, AWarmCacheLoadsAtTheRateOfTheL2) {
  EXPECT_EQ(time_copy(1, 1, 1, Cache::warm).cycles, launch(1) + one_tile - load + tile_bytes / 128);
}

TEST_F(Cycles, PastTheL2sSizeTheHitsFallInAStraightLine) {
  // The input and the output are 1.5 times the L2, which is half way to an overflow of 2.
  machine = machine.with("l2_bytes", 4096).with("l2_overflow", 2);
  const Report report = time_program(
      lower(test::pad_graph({{12, 64}, DType::fp32}, {0, 0}), {.tile = {12, 64}}, machine, {.cache = Cache::warm}));
  EXPECT_EQ(report.busy_cycles[Pipe::MTE2], 1536 / 32 + 1536 / 128);
}

TEST_F(Cycles, AMissWaitsLongerAndAHitDoesNot) {
  const int64_t warm = time_copy(1, 1, 1, Cache::warm).cycles;
  machine = machine.with("miss_latency", 300);
  EXPECT_EQ(time_copy(1, 1, 1).cycles, launch(1) + one_tile + 2 * 300);
  EXPECT_EQ(time_copy(1, 1, 1, Cache::warm).cycles, warm);
}

TEST_F(Cycles, StreamingHidesPartOfTheLatencyOrAllOfIt) {
  machine = machine.with("latency_overlap", 0.5);
  EXPECT_EQ(time_copy(1, 1, 1).cycles, launch(1) + one_tile - load / 2 - store / 2);
  machine = machine.with("latency_overlap", 1);
  EXPECT_EQ(time_copy(1, 1, 1).cycles, launch(1) + load + copy + store);
}

TEST_F(Cycles, StoresThatStayInTheL2CostNoWriteUntilItIsFull) {
  machine = machine.with("memory_gb_per_s", 4).with("l2_write_lag", 0.5).with("l2_dirty_share", 0.25);
  const int64_t rest = launch(1) + tile_bytes / 4 + load_latency + copy + store_latency;
  EXPECT_EQ(time_copy(1, 1, 1).cycles, rest + 2048 / 4);
  machine = machine.with("l2_bytes", 4096);
  EXPECT_EQ(time_copy(1, 1, 1).cycles, rest + 3072 / 4);
}

TEST_F(Cycles, AnInstructionWithoutACostIsAnError) {
  std::string json = machine.to_json();
  const std::size_t entry = json.find("\"COPY\"");
  json.erase(entry, json.find("},", entry) + 2 - entry);
  const test::TempFolder folder;
  machine = Machine::load(folder.write("partial.json", json));
  EXPECT_THAT(test::message_of([&] { time_copy(1, 1, 1); }), testing::HasSubstr("has no cost for COPY"));
}

}  // namespace
}  // namespace tilelab
