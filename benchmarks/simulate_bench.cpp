// The simulator's speed and memory, each as a ratio within one run. Both are measured on the built command.
#include <benchmark/benchmark.h>
#include <cblas.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>
#include <nlohmann/json.hpp>
#include <thread>
#include <tilelab/tensor.hpp>

#include "support/files.hpp"
#include "support/json_reader.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace {

using namespace tilelab;

constexpr int repeats = 21;
constexpr int64_t input_bytes = 8 * 64 * 224 * 224 * 2;
constexpr int64_t padded_bytes = 8 * 64 * 225 * 225 * 2;

struct Measured {
  /// Measured only with --json.
  double simulate_seconds;
  double process_seconds;
  double peak_bytes;
};

/// `tilelab run` on one case of a file.
Measured run_command(const std::string& workload, const std::string& flags,
                     const std::string& file = TILELAB_WORKLOADS) {
  const std::string report = TILELAB_SCRATCH "/report.json";
  std::vector<std::string> words = {TILELAB_COMMAND, "run", file, "--case", workload};
  for (const std::string_view flag : internal::split(flags, " ")) words.emplace_back(flag);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, report.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644);

  const internal::Stopwatch stopwatch;
  pid_t child = 0;
  int status = 1;
  rusage usage{};
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0)
    wait4(child, &status, 0, &usage);
  const double seconds = stopwatch.seconds();
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) throw std::runtime_error("tilelab failed on " + workload + " " + flags);
  Measured measured{0, seconds, 1024.0 * static_cast<double>(usage.ru_maxrss)};
  if (flags.find("--json") == std::string::npos) return measured;
  const internal::Json json = internal::load_json(report);
  measured.simulate_seconds = internal::Field(json)["cases"].items()[0]["host"]["simulate_seconds"].number();
  return measured;
}

/// The time of a memcpy between fresh tensors whose pages are already mapped, as the simulator's are.
double memcpy_seconds(int64_t bytes) {
  const Tensor from = Tensor::arange({{bytes}, DType::uint8});
  Tensor to(from.type());
  std::byte* target = to.mutable_bytes().data();
  const internal::Stopwatch stopwatch;
  std::memcpy(target, from.bytes().data(), bytes);
  benchmark::DoNotOptimize(target);
  return stopwatch.seconds();
}

/// Measures the two sides of a ratio in turn, and reports the ratio of their medians beside the target.
void report_ratio(benchmark::State& state, const char* limit, double target, const std::function<double()>& measured,
                  const std::function<double()>& unit) {
  std::vector<double> tops;
  std::vector<double> units;
  while (state.KeepRunning()) {
    units.push_back(unit());
    tops.push_back(measured());
  }
  std::ranges::sort(tops);
  std::ranges::sort(units);
  state.counters["ratio"] = tops[tops.size() / 2] / units[units.size() / 2];
  state.counters[limit] = target;
}

void over_memcpy(benchmark::State& state, const char* workload, const char* flags, int64_t bytes, double target) {
  report_ratio(
      state, "at_most", target,
      [&] { return run_command(workload, std::string("--json --threads 1 ") + flags).simulate_seconds; },
      [&] { return memcpy_seconds(bytes); });
}

/// OpenBLAS's product of two fp32 matrices of the workload's size, on one thread.
double gemm_seconds() {
  constexpr int side = 2048;
  const std::vector<float> operand(std::size_t{side} * side, 1);
  std::vector<float> product(operand.size());
  const internal::Stopwatch stopwatch;
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, side, side, 1, operand.data(), side, operand.data(),
              side, 0, product.data(), side);
  return stopwatch.seconds();
}

void matmul_over_gemm(benchmark::State& state) {
  openblas_set_num_threads(1);
  state.SetLabel(openblas_get_corename());
  report_ratio(
      state, "at_most", 3, [] { return run_command("matmul", "--json --no-verify --threads 1").simulate_seconds; },
      gemm_seconds);
}

void one_thread_over_two(benchmark::State& state, const char* workload) {
  const auto seconds = [=](const char* flags) { return [=] { return run_command(workload, flags).simulate_seconds; }; };
  report_ratio(state, "at_least", 1.7, seconds("--json --no-verify --threads 1"),
               seconds("--json --no-verify --threads 2"));
}

/// The same ratio for plain arithmetic. It is below 2 while the host's two cores share one core's units.
void host_one_thread_over_two(benchmark::State& state) {
  const auto multiply = [](int rounds) {
    std::vector<float> numbers(1024, 1);
    for (int round = 0; round < rounds; ++round) {
      for (float& number : numbers) number = (number * 0.5F + 0.25F) * number + 0.25F;
      benchmark::DoNotOptimize(numbers.data());
      benchmark::ClobberMemory();
    }
  };
  const auto seconds = [=](int threads) {
    return [=] {
      constexpr int rounds = 200'000;
      const internal::Stopwatch stopwatch;
      std::vector<std::jthread> running(threads);
      for (std::jthread& thread : running) thread = std::jthread(multiply, rounds / threads);
      running.clear();
      return stopwatch.seconds();
    };
  };
  report_ratio(state, "at_least", 1.7, seconds(1), seconds(2));
}

void verified_over_unverified(benchmark::State& state, const char* workload) {
  const auto seconds = [=](const char* flags) { return [=] { return run_command(workload, flags).process_seconds; }; };
  report_ratio(state, "at_most", 3, seconds("--threads 0"), seconds("--no-verify"));
}

void memory_over_allowance(benchmark::State& state, const char* flags, int64_t tensor_bytes) {
  report_ratio(
      state, "at_most", 1, [&] { return run_command("pad", flags).peak_bytes; },
      [&] { return 1.2 * static_cast<double>(tensor_bytes) + 50e6; });
}

/// A chain of 100,000 small ops, each a kernel of its own.
void memory_of_unfused_ops(benchmark::State& state) {
  const std::string file = TILELAB_SCRATCH "/unfused.json";
  internal::OutputFile output(file);
  output.write(R"({"inputs": {"t0": "fp32[4, 64]"}, "schedule": {"fuse": false}, "ops": [)");
  for (int op = 0; op < 100'000; ++op)
    output.write(fmt::format(R"({}{{"op": "neg", "in": "t{}", "out": "t{}"}})", op == 0 ? "" : ",", op, op + 1));
  output.write("]}");
  output.commit();
  report_ratio(
      state, "at_most", 1, [&] { return run_command("unfused", "--threads 1", file).peak_bytes; },
      [] { return 300e6; });
}

void repeated(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(repeats)->Unit(benchmark::kMillisecond);
}
void once(benchmark::internal::Benchmark* benchmark) { benchmark->Iterations(1)->Unit(benchmark::kMillisecond); }

// The memory benchmarks run first, because a child's peak memory is never below its parent's.
BENCHMARK_CAPTURE(memory_over_allowance, pad_1x8, "--no-verify --tile 1x8", input_bytes + padded_bytes)->Apply(once);
BENCHMARK_CAPTURE(memory_over_allowance, pad_1x1_timing_only, "--timing-only --tile 1x1", 0)->Apply(once);
BENCHMARK_CAPTURE(memory_over_allowance, pad_8x16_trace, "--timing-only --tile 8x16 --trace /dev/null", 0)->Apply(once);
BENCHMARK(memory_of_unfused_ops)->Apply(once);

BENCHMARK_CAPTURE(over_memcpy, pad_64x128, "pad", "--no-verify --tile 64x128", padded_bytes, 1.9)->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, pad_8x16, "pad", "--no-verify --tile 8x16", padded_bytes, 2.5)->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, pad_8x16_timing_only, "pad", "--timing-only --tile 8x16", padded_bytes, 0.1)
    ->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, transpose, "transpose", "--no-verify", input_bytes, 2.5)->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, mul_relu, "mul_relu", "--no-verify", input_bytes, 3)->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, reduce_sum, "reduce_sum", "--no-verify", input_bytes, 2.2)->Apply(repeated);
BENCHMARK_CAPTURE(over_memcpy, softmax, "softmax", "--no-verify", input_bytes, 6)->Apply(repeated);

BENCHMARK(matmul_over_gemm)->Apply(repeated);

BENCHMARK(host_one_thread_over_two)->Apply(repeated);
BENCHMARK_CAPTURE(one_thread_over_two, exp, "exp")->Apply(repeated);
BENCHMARK_CAPTURE(one_thread_over_two, softmax, "softmax")->Apply(repeated);
BENCHMARK_CAPTURE(one_thread_over_two, matmul, "matmul")->Apply(repeated);

BENCHMARK_CAPTURE(verified_over_unverified, pad, "pad")->Apply(repeated);
BENCHMARK_CAPTURE(verified_over_unverified, transpose, "transpose")->Apply(repeated);
BENCHMARK_CAPTURE(verified_over_unverified, mul_relu, "mul_relu")->Apply(repeated);
BENCHMARK_CAPTURE(verified_over_unverified, reduce_sum, "reduce_sum")->Apply(repeated);
BENCHMARK_CAPTURE(verified_over_unverified, exp, "exp")->Apply(repeated);

}  // namespace
