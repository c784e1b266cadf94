// Lays one schedule over another.
#include <tilelab/schedule.hpp>

namespace tilelab {

Schedule Schedule::over(const Schedule& base) const {
  return {tile.empty() ? base.tile : tile, cores ? cores : base.cores, buffers ? buffers : base.buffers,
          fuse ? fuse : base.fuse, l1_depth ? l1_depth : base.l1_depth};
}

}  // namespace tilelab
