#include <chrono>
#include <tilelab/internal/parallel.hpp>
#include <tilelab/internal/text.hpp>

#include "executor.hpp"
#include "host_memory.hpp"
#include "timing.hpp"
#include "verification.hpp"

namespace tilelab {
namespace internal {
namespace {

template <typename Work>
auto timed_on_host(double& seconds, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

bool is_worth_threads(const Survey& survey) {
  constexpr int64_t least_bytes = int64_t{1} << 19;
  int64_t bytes = 0;
  for (const TensorTraffic& traffic : survey.traffic) bytes += traffic.read + traffic.written;
  return bytes >= least_bytes;
}

/// One walk feeds both readers.
KernelTiming run_kernel(const SurveyedProgram& surveyed, int kernel, GlobalMemory& memory,
                        const SimulateOptions& options) {
  const MicroOpStream& stream = *surveyed.program.kernels[kernel].stream;
  KernelTiming timing = surveyed.timing_of(kernel);
  for_each_range(stream.strands(), is_worth_threads(surveyed.surveys[kernel]) ? options.threads : 1,
                 [&](int64_t begin, int64_t end) {
                   Timer timer(timing);
                   Executor executor(surveyed.program, kernel, memory, options.verify);
                   ReadWith both([&](const TileRun& run) { return timer.read(run) && executor.read(run); });
                   for (int64_t strand = begin; strand < end; ++strand) stream.walk(static_cast<int>(strand), both);
                   timer.book_work();
                 });
  return timing;
}

}  // namespace
}  // namespace internal

Result simulate(const Program& program, const Tensors& inputs, const SimulateOptions& options) {
  using namespace internal;
  require_memory_beside_inputs(program, options.verify);
  Result result;
  const SurveyedProgram surveyed = timed_on_host(result.host_seconds, [&] { return SurveyedProgram(program); });
  GlobalMemory memory(program, inputs, Lifetimes(program, surveyed.surveys, options.verify));

  result.compared = options.verify && program.references;
  std::span<const Reference> pending;
  if (result.compared) pending = program.references->in_order;
  for (int kernel = 0; true; ++kernel) {
    for (; !pending.empty() && pending.front().after_kernels <= kernel; pending = pending.subspan(1)) {
      if (auto mismatch = verify(program, pending.front(), memory)) result.mismatches.push_back(std::move(*mismatch));
    }
    if (kernel == std::ssize(program.kernels)) break;
    memory.advance(kernel);
    add_kernel(result.report, surveyed, kernel,
               timed_on_host(result.host_seconds, [&] { return run_kernel(surveyed, kernel, memory, options); }));
  }
  finish_report(result.report, program.machine);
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
