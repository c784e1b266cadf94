// Merges and checks schedules.
#include <fmt/core.h>

#include "schedule/scheduling.hpp"
#include "support/text.hpp"

namespace tilelab {

Schedule Schedule::over(const Schedule& base) const {
  return {tile.empty() ? base.tile : tile, cores ? cores : base.cores, buffers ? buffers : base.buffers,
          fuse ? fuse : base.fuse};
}

void internal::validate(const Schedule& schedule, const std::string& prefix) {
  for (const int64_t extent : schedule.tile) {
    if (extent < 1) throw Error(prefix + "tile", fmt::format("a tile can't be {} long. Use 1 or more.", extent));
  }
  if (schedule.cores && *schedule.cores < 1)
    throw Error(prefix + "cores", fmt::format("a kernel can't run on {} cores. Use 1 or more.", *schedule.cores));
  if (schedule.buffers && (*schedule.buffers < 1 || *schedule.buffers > max_buffers)) {
    throw Error(prefix + "buffers",
                fmt::format("a kernel can't have {} buffers. Use 1 to {}.", *schedule.buffers, max_buffers));
  }
}

}  // namespace tilelab
