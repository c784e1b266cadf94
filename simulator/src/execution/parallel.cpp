// Spreads independent work over host threads.
#include "execution/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <exception>
#include <mutex>
#include <tilelab/interruption.hpp>

namespace tilelab::internal {

void for_each_range(std::int64_t count, int threads, const std::function<void(std::int64_t, std::int64_t)>& work) {
  if (count <= 1 || threads == 1) return work(0, count);

  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_at = count;
  const std::atomic<bool>* const flag = Interruption::flag();
  const int available = tbb::info::default_concurrency();
  tbb::task_arena(threads > 0 ? std::min(threads, available) : available).execute([&] {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count), [&](const tbb::blocked_range<std::int64_t>& range) {
      try {
        const Interruption interruption(flag);
        work(range.begin(), range.end());
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (range.begin() > failed_at) return;
        failed_at = range.begin();
        failure = std::current_exception();
      }
    });
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tilelab::internal
