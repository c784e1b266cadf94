// Runs a program kernel by kernel: executes, times and verifies each.
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "execution/executor.hpp"
#include "execution/host_memory.hpp"
#include "report/time_program.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "verify/verification.hpp"

namespace tilelab {
namespace internal {
namespace {

template <typename Work>
auto timed_on_host(double& seconds, const Work& work) {
  const Stopwatch stopwatch;
  auto result = work();
  seconds += stopwatch.seconds();
  return result;
}

bool is_worth_threads(const KernelTotals& totals) {
  constexpr int64_t least_bytes = int64_t{1} << 19;
  int64_t bytes = 0;
  for (const TensorTraffic& traffic : totals.traffic) bytes += traffic.read + traffic.written;
  return bytes >= least_bytes;
}

void execute(const CheckedProgram& checked, int kernel, GlobalMemory& memory, const SimulateOptions& options) {
  const KernelLoops& loops = *checked.program.kernels[kernel].loops;
  // An executor keeps its UB and its plans from one range of cores to the next.
  std::vector<std::unique_ptr<Executor>> idle;
  std::mutex mutex;
  const auto run_cores = [&](int64_t begin, int64_t end) {
    std::unique_lock lock(mutex);
    if (idle.empty()) idle.push_back(std::make_unique<Executor>(checked.program, kernel, memory, options.verify));
    std::unique_ptr<Executor> executor = std::move(idle.back());
    idle.pop_back();
    lock.unlock();
    for (int64_t walk = begin; walk < end; ++walk) loops.walk(static_cast<int>(walk), *executor);
    lock.lock();
    idle.push_back(std::move(executor));
  };
  // The cores of a kernel from a file may store the same bytes, so they take turns.
  for_each_range(loops.walks(), loops.space && is_worth_threads(checked.all_totals[kernel]) ? options.threads : 1,
                 run_cores);
}

KernelTiming run_kernel(const CheckedProgram& checked, int kernel, GlobalMemory& memory,
                        const SimulateOptions& options) {
  KernelTiming timing = checked.time(kernel, options.threads);
  execute(checked, kernel, memory, options);
  return timing;
}

}  // namespace
}  // namespace internal

Result simulate(const Program& program, const Tensors& inputs, const SimulateOptions& options) {
  using namespace internal;
  require_memory_beside_inputs(program, options.verify);
  Result result;
  const CheckedProgram checked = timed_on_host(result.host_seconds, [&] { return CheckedProgram(program); });
  GlobalMemory memory(program, inputs, Lifetimes(program, checked.all_totals, options.verify));

  result.compared = options.verify && program.references;
  std::span<const Reference> pending;
  KeptInputs kept;
  if (result.compared) pending = program.references->in_order;
  for (int kernel = 0; true; ++kernel) {
    for (; !pending.empty() && pending.front().after_kernels <= kernel; pending = pending.subspan(1)) {
      std::ranges::move(verify(program, pending.front(), memory, kept, options.threads),
                        std::back_inserter(result.mismatches));
    }
    if (kernel == std::ssize(program.kernels)) break;
    memory.advance(kernel);
    add_kernel(result.report, checked, kernel,
               timed_on_host(result.host_seconds, [&] { return run_kernel(checked, kernel, memory, options); }));
  }
  finish_report(result.report, checked);
  result.warnings = result.report.warnings;
  for (const ProgramOutput& output : program.outputs) {
    result.outputs.emplace(output.name, memory.tensor(output.tensor));
    if (!program.references && memory.is_left_unwritten(output.tensor)) {
      result.warnings.push_back("some elements of the output " + quote(output.name) +
                                " are never written, and hold 0.");
    }
  }
  return result;
}

}  // namespace tilelab
