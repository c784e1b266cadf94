#include "timing.hpp"

#include <tilelab/internal/parallel.hpp>
#include <tilelab/simulate.hpp>
#include <tilelab/trace.hpp>

namespace tilelab {

std::optional<int64_t> internal::kernel_cycles(const Program& program, const Kernel& kernel, const Survey& survey,
                                               const L2Hits& residency, int64_t deadline) {
  KernelTiming timing(program, kernel, survey, residency);
  Timer timer(timing);
  timer.set_deadline(deadline - timing.launch);
  // The last core always has as many tiles as any, so it is the likeliest to pass the deadline.
  for (int strand = kernel.stream->strands() - 1; strand >= 0; --strand) {
    if (!kernel.stream->walk(strand, timer)) return std::nullopt;
  }
  return timing.cycles();
}

Report time_program(const Program& program, int threads) {
  // Below this, waking a thread takes longer than the timing.
  constexpr int64_t tiles_worth_threads = 20'000;
  const internal::SurveyedProgram surveyed(program);
  Report report;
  for (int index = 0; index < std::ssize(program.kernels); ++index) {
    const Kernel& kernel = program.kernels[index];
    internal::KernelTiming timing = surveyed.timing_of(index);
    internal::for_each_range(kernel.stream->strands(), kernel.tiles < tiles_worth_threads ? 1 : threads,
                             [&](int64_t begin, int64_t end) {
                               internal::Timer timer(timing);
                               for (int64_t strand = begin; strand < end; ++strand)
                                 kernel.stream->walk(static_cast<int>(strand), timer);
                               timer.book_work();
                             });
    add_kernel(report, surveyed, index, timing);
  }
  internal::finish_report(report, program.machine);
  return report;
}

void for_each_event(const Program& program, const std::function<void(const Event&)>& visit) {
  const internal::SurveyedProgram surveyed(program);
  int64_t kernel_start = 0;
  for (int index = 0; index < std::ssize(program.kernels); ++index) {
    const internal::MicroOpStream& stream = *program.kernels[index].stream;
    internal::KernelTiming timing = surveyed.timing_of(index);
    internal::Timer timer(timing);
    timer.observe([&](const internal::TimedOp& timed) {
      visit({stream.instruction(timed.run, timed.tile, timed.op), index, kernel_start + timing.launch + timed.start,
             timed.end - timed.start, timed.wait_memory});
    });
    for (int strand = 0; strand < stream.strands(); ++strand) stream.walk(strand, timer);
    kernel_start += timing.cycles();
  }
}

}  // namespace tilelab
