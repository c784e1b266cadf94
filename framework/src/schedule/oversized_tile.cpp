// What becomes of a tile that fits the UB in no legal way.
#include "schedule/oversized_tile.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "schedule/tile_candidates.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string remedy(const std::shared_ptr<const Group>& group, const Program& program, Shape tile, int buffers) {
  const Sampling sampling = sampling_of(*group, 24);
  while (volume(tile) > 1) {
    tile = halved(tile);
    if (!group->may_fit(tile)) continue;
    const std::vector<LaidOut> layouts = legal_layouts(group, program, tile, sampling);
    if (!layouts.empty() && layouts.back().most_buffers >= buffers)
      return fmt::format("Use a smaller tile, such as {}.", to_string(group->full_tile(tile)));
  }
  return "Use fewer buffers, no fusion, or a machine with a larger UB.";
}

}  // namespace

bool is_far_too_large(const Group& group, const Shape& tile) {
  return volume(group.full_tile(tile)) > (1 << 18) && group.tile_bytes(tile) > group.machine.ub_bytes();
}

LaidOut illegal_layout(const std::shared_ptr<const Group>& group, const Program& program, const Shape& tile) {
  const Machine& machine = program.machine;
  const int buffers = group->schedule.buffers.value_or(1);
  std::string needed = "at least " + grouped(group->tile_bytes(tile));
  if (!is_far_too_large(*group, tile)) {
    for (const RowLayout layout : {RowLayout::on_blocks, RowLayout::packed, RowLayout::as_written}) {
      const auto tiling = std::make_shared<const Tiling>(group, tile, Tiling::Options{.layout = layout});
      if (tiling->ub_bytes(buffers) <= machine.ub_bytes()) return {tiling, buffers, buffers};
      needed = grouped(tiling->ub_bytes(buffers));
    }
  }
  throw Error(group->tile_key, fmt::format("tile {} of {} needs {} bytes of UB with {}, but {} has {}. {}",
                                           to_string(group->full_tile(tile)), quote(group->root().name), needed,
                                           counted(buffers, "buffer"), shortened(machine.name()),
                                           grouped(machine.ub_bytes()), remedy(group, program, tile, buffers)));
}

}  // namespace tilelab::internal
