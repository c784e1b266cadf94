// Times whole programs without data.
#include "report/time_program.hpp"

#include <tilelab/simulate.hpp>
#include <tilelab/trace.hpp>

#include "support/parallel.hpp"

namespace tilelab {

internal::KernelTiming internal::CheckedProgram::time(int kernel, int threads) const {
  // Below this, waking a thread takes longer than the timing.
  constexpr int64_t tiles_worth_threads = 20'000;
  KernelTiming timing = timing_of(kernel);
  const int64_t walks = timing.kernel.loops->walks();
  // One share for each thread, since a timer's short cuts pay only over many cores.
  const int shares = threads == 1 || timing.kernel.tiles < tiles_worth_threads ? 1 : threads_used(threads);
  for_each_range(shares, shares, [&](int64_t begin, int64_t end) {
    Timer(timing).time_walks(static_cast<int>(walks * begin / shares), static_cast<int>(walks * end / shares));
  });
  return timing;
}

Report time_program(const Program& program, int threads) {
  const internal::CheckedProgram checked(program);
  Report report;
  for (int index = 0; index < std::ssize(program.kernels); ++index)
    add_kernel(report, checked, index, checked.time(index, threads));
  internal::finish_report(report, checked);
  return report;
}

void for_each_event(const Program& program, const std::function<void(const Event&)>& visit) {
  const internal::CheckedProgram checked(program);
  int64_t kernel_start = 0;
  for (int index = 0; index < std::ssize(program.kernels); ++index) {
    const internal::KernelLoops& loops = *program.kernels[index].loops;
    internal::KernelTiming timing = checked.timing_of(index);
    internal::Timer timer(timing);
    timer.observe([&](const internal::TimedOp& timed) {
      visit({loops.instruction(timed.run, timed.tile, timed.op), index, kernel_start + timing.launch + timed.start,
             timed.end - timed.start, timed.wait_memory, timed.pipe});
    });
    loops.walk_all(timer);
    kernel_start += timing.cycles();
  }
}

}  // namespace tilelab
