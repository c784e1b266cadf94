// A program's events, and the Chrome trace made of them.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <tilelab/lower.hpp>
#include <tilelab/simulate.hpp>
#include <tilelab/trace.hpp>
#include <utility>

#include "helpers/graphs.hpp"
#include "helpers/support.hpp"
#include "support/json_reader.hpp"

namespace tilelab {
namespace {

Program two_pad_kernels() {
  Function function("twice");
  function.output("y", pad(pad(function.input("x", {20, 40}, DType::fp16), {1, 30}), {-2, 0, 9, 0}));
  return lower(function, {.tile = {8, 32}, .cores = 3, .buffers = 2, .fuse = false});
}

TEST(Trace, EventsAgreeWithTheReportAndNeverOverlapOnAPipe) {
  const Program program = two_pad_kernels();
  const Report report = time_program(program);
  ASSERT_EQ(report.kernels.size(), 2U);
  Figures seen;
  std::map<std::pair<int, Pipe>, int64_t> free_at;
  for_each_event(program, [&](const Event& event) {
    const Opcode opcode = event.instruction.op.opcode;
    const KernelReport& kernel = report.kernels.at(event.kernel);
    const int64_t end = event.start_cycle + event.cycles;
    EXPECT_GE(event.start_cycle, std::exchange(free_at[{event.instruction.core, info(opcode).pipe}], end));
    EXPECT_GE(event.start_cycle, kernel.start_cycle + kernel.breakdown[Pipe::V].launch);
    EXPECT_LE(end, kernel.start_cycle + kernel.cycles);
    ++seen.micro_ops[opcode];
    seen.busy_cycles[info(opcode).pipe] += event.cycles;
    seen.cycles = std::max(seen.cycles, end);
  });
  EXPECT_EQ(seen.micro_ops, report.micro_ops);
  EXPECT_EQ(seen.busy_cycles.values, report.busy_cycles.values);
  // The last store lands after it lets go of its pipe.
  EXPECT_EQ(seen.cycles, report.cycles - report.kernels[1].breakdown[Pipe::MTE3].idle);
}

TEST(Trace, TheFileIsJsonWithEveryEventInMicroseconds) {
  const Program program = two_pad_kernels();
  const test::TempFolder folder;
  save_trace(folder.path() / "trace.json", program);
  const internal::Json json = internal::parse_json(folder.read("trace.json"));
  std::map<std::string, int64_t> counts;
  double end_us = 0;
  for (const internal::Field& event : internal::Field(json)["traceEvents"].items()) {
    if (event["ph"].string() != "X" || event["cat"].string() != "micro_op") continue;
    ++counts[event["name"].string()];
    end_us = std::max(end_us, event["ts"].number() + event["dur"].number());
  }
  const Report report = time_program(program);
  for (const auto& [opcode, count] : report.micro_ops) EXPECT_EQ(counts[std::string(to_string(opcode))], count);
  const auto landing = static_cast<double>(report.kernels[1].breakdown[Pipe::MTE3].idle);
  EXPECT_NEAR(end_us, report.time_us - landing / program.machine.clock_mhz(), 0.5e-3);
}

// Reads the file as Perfetto does: a tid of 0 stands for the pid, and `ts` and `dur` are rounded one by one.
TEST(Trace, PerfettoKeepsThePipesApartAndFindsNoOverlap) {
  const Program program = two_pad_kernels();
  const test::TempFolder folder;
  save_trace(folder.path() / "trace.json", program);
  const internal::Json json = internal::parse_json(folder.read("trace.json"));
  const auto nanoseconds = [](const internal::Field& time) { return std::llround(time.number() * 1e3); };
  std::map<std::pair<double, double>, int64_t> free_at;
  int back_to_back = 0;
  for (const internal::Field& event : internal::Field(json)["traceEvents"].items()) {
    if (event["ph"].string() == "C") continue;
    EXPECT_NE(event["tid"].number(), 0);
    if (event["ph"].string() != "X") continue;
    const int64_t start = nanoseconds(event["ts"]);
    int64_t& end = free_at[{event["pid"].number(), event["tid"].number()}];
    EXPECT_GE(start, end);
    back_to_back += start == end ? 1 : 0;
    end = start + nanoseconds(event["dur"]);
  }
  EXPECT_EQ(free_at.size(), 3 * 3 + 1);  // three cores of three pipes, and the kernels' track
  EXPECT_GT(back_to_back, 10);
}

TEST(Trace, NamesItsTracksAndCountsBandwidthAndUbUse) {
  const Program program = two_pad_kernels();
  const test::TempFolder folder;
  save_trace(folder.path() / "trace.json", program);
  const std::string text = folder.read("trace.json");
  for (const char* part : {R"("name":"core 2")", R"("name":"MTE3")", R"("op":"y","tile":[8, 32])"})
    EXPECT_THAT(text, testing::HasSubstr(part));

  const internal::Json json = internal::parse_json(text);
  double bytes_moved = 0;
  double since_us = 0;
  double gb_per_s = 0;
  double most_ub_bytes = 0;
  for (const internal::Field& event : internal::Field(json)["traceEvents"].items()) {
    if (event["name"].string() == "UB use") most_ub_bytes = std::max(most_ub_bytes, event["args"]["bytes"].number());
    if (event["name"].string() != "memory bandwidth") continue;
    bytes_moved += std::exchange(gb_per_s, event["args"]["GB/s"].number()) * 1e3 * (event["ts"].number() - since_us);
    since_us = event["ts"].number();
  }
  const Report report = time_program(program);
  EXPECT_NEAR(bytes_moved, static_cast<double>(report.bytes_read + report.bytes_written), 10);
  EXPECT_GT(most_ub_bytes, 0);
  EXPECT_LE(most_ub_bytes, static_cast<double>(report.ub_peak_bytes));
}

}  // namespace
}  // namespace tilelab
