// Spreads independent work over host threads.
#pragma once

#include <cstdint>
#include <functional>

namespace tilelab::internal {

/// How many host threads work at once if `threads` are asked for.
int threads_used(int threads);

/// Calls `work(begin, end)` for ranges that cover 0 to `count`, on up to `threads` host threads (0 takes them all). If
/// several ranges throw, the earliest range's exception is rethrown, however the threads were scheduled.
void for_each_range(std::int64_t count, int threads, const std::function<void(std::int64_t, std::int64_t)>& work);

}  // namespace tilelab::internal
