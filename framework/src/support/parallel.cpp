// Spreads independent work over host threads.
#include "support/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <exception>
#include <mutex>
#include <thread>
#include <tilelab/interruption.hpp>
#include <vector>

namespace tilelab::internal {
namespace {

using RangeWork = std::function<void(std::int64_t, std::int64_t)>;

void spread(std::int64_t count, int threads, const RangeWork& work) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer can't see how a packaged TBB orders its tasks, and would report races in all of them.
  std::vector<std::jthread> running;
  for (int part = 0; part < threads; ++part)
    running.emplace_back(work, count * part / threads, count * (part + 1) / threads);
#else
  tbb::task_arena(threads).execute([&] {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count),
                      [&](const tbb::blocked_range<std::int64_t>& range) { work(range.begin(), range.end()); });
  });
#endif
}

}  // namespace

int threads_used(int threads) {
  const int available = tbb::info::default_concurrency();
  return threads > 0 ? std::min(threads, available) : available;
}

void for_each_range(std::int64_t count, int threads, const RangeWork& work) {
  if (count <= 1 || threads == 1) return work(0, count);

  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_at = count;
  const std::atomic<bool>* const flag = Interruption::flag();
  spread(count, threads_used(threads), [&](std::int64_t begin, std::int64_t end) {
    try {
      const Interruption interruption(flag);
      if (begin < end) work(begin, end);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (begin > failed_at) return;
      failed_at = begin;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tilelab::internal
