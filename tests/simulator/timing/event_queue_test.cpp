// Holds the recurrence, which times micro-ops in program order, against a plain simulation in order of time.
#include <gmock/gmock.h>

#include <random>
#include <tilelab/tilelab.hpp>

#include "helpers/graphs.hpp"
#include "helpers/round_machine.hpp"

namespace tilelab {
namespace {

struct Job {
  MicroOp op;
  /// On its own pipe, and on the shared memory.
  int64_t cycles;
  int64_t shared;
  int64_t latency;
  /// When it lets go of its pipe.
  std::optional<int64_t> end{};
};

/// When `later` may start, as far as `earlier` goes.
int64_t clear_of(const MicroOp& later, const Job& earlier) {
  const auto writes = [](const MicroOp& op, const View& view) { return view.exists() && op.dst.buffer == view.buffer; };
  const bool shares_buffer =
      writes(earlier.op, later.a) || writes(earlier.op, later.dst) || writes(later, earlier.op.a);
  if (!shares_buffer && info(later.opcode).pipe != info(earlier.op.opcode).pipe) return 0;
  return earlier.end ? *earlier.end + (shares_buffer ? earlier.latency : 0) : INT64_MAX;
}

/// Always starts the job that is ready first. The memory serves transfers in the order in which they start.
int64_t run_in_order_of_time(std::vector<Job> jobs) {
  int64_t memory_free = 0;
  int64_t last_end = 0;
  for (std::size_t left = jobs.size(); left > 0; --left) {
    std::pair<int64_t, Job*> next{INT64_MAX, nullptr};
    for (Job& job : jobs) {
      int64_t ready = job.end ? INT64_MAX : 0;
      for (const Job* earlier = jobs.data(); earlier != &job && ready < INT64_MAX; ++earlier) {
        ready = std::max(ready, clear_of(job.op, *earlier));
      }
      if (ready < next.first) next = {ready, &job};
    }
    const auto [start, job] = next;
    if (job->shared > 0) memory_free = std::max(memory_free, start) + job->shared;
    job->end = std::max(start + job->cycles, job->shared > 0 ? memory_free : 0);
    last_end = std::max(last_end, *job->end + job->latency);
  }
  return last_end;
}

TEST(TurnTaking, StaysCloseToAnEventQueue) {
  std::minstd_rand random(1);
  double total_error = 0;
  constexpr int trials = 60;
  for (int trial = 0; trial < trials; ++trial) {
    const auto rows = int64_t{8} << random() % 4;
    const auto bytes_per_cycle = int64_t{8} << random() % 4;
    const int buffers = 1 + static_cast<int>(random() % 4);
    const Machine machine =
        test::round_machine().with("memory_gb_per_s", static_cast<double>(bytes_per_cycle)).with("l2_bytes", 0);
    const Program program = lower(test::pad_graph({{12 * rows, 64}, DType::fp32}, {0, 0}),
                                  {.tile = {rows, 64}, .cores = 1, .buffers = buffers}, machine);
    std::vector<Job> jobs;
    for_each_event(program, [&](const Event& event) {
      const MicroOp& op = event.instruction.op;
      jobs.push_back({op, event.cycles - event.wait_memory, op.tensor >= 0 ? rows * 256 / bytes_per_cycle : 0,
                      op.opcode == Opcode::COPY_IN    ? 100
                      : op.opcode == Opcode::COPY_OUT ? 50
                                                      : 0});
    });
    const KernelReport kernel = time_program(program).kernels.at(0);
    const auto ours = static_cast<double>(kernel.cycles - kernel.breakdown[Pipe::V].launch);
    const double error = std::abs(ours / static_cast<double>(run_in_order_of_time(jobs)) - 1);
    EXPECT_LE(error, 0.1) << rows << " rows, " << bytes_per_cycle << " bytes a cycle, " << buffers << " buffers";
    total_error += error;
  }
  EXPECT_LE(total_error / trials, 0.02);
}

}  // namespace
}  // namespace tilelab
