// Lays a tile out in the UB, within the chip's rules if it can.
#include "schedule/layouts.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "schedule/tile_candidates.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::shared_ptr<const Tiling> laid_out(const std::shared_ptr<const Group>& group, const Shape& tile, RowLayout layout,
                                       const Sampling& sampling = {}) {
  return std::make_shared<const Tiling>(group, tile, Tiling::Options{.layout = layout, .sampling = sampling});
}

std::string remedy(const std::shared_ptr<const Group>& group, Shape tile) {
  while (volume(tile) > 1) {
    tile = halved(tile);
    if (group->may_fit(tile) && !legal_layouts(group, tile, sampling_of(*group)).empty())
      return fmt::format("Use a smaller tile, such as {}.", to_string(group->full_tile(tile)));
  }
  return "Use fewer buffers, no fusion, or a machine with a larger UB.";
}

}  // namespace

Sampling sampling_of(const Group& group) {
  // Irregular tiles differ as if at random, so a sample tells their mean. Classes between cuts give some cores more to
  // do than others, which only the classes themselves tell.
  constexpr int64_t tiles = 24;
  Sampling sampling =
      group.is_irregular() ? Sampling{tiles, tiles, 32 * tiles} : Sampling{16 * tiles, 2 * tiles, 256 * tiles};
  if (group.schedule.tile.empty()) {
    // A tile with hundreds of loads is slow to expand, and gains nothing on the chip over one of half its size.
    sampling.most_loads = 256;
    for (const Member& member : group.members) sampling.most_loads += 4 * std::ssize(member.node->inputs);
  }
  return sampling;
}

Layouts legal_layouts(const std::shared_ptr<const Group>& group, const Shape& tile, const Sampling& sampling,
                      const ExpansionVisitor& on_expansion) try {
  Layouts layouts = {laid_out(group, tile, RowLayout::on_blocks, sampling)};
  if (layouts[0]->has_gaps()) layouts.push_back(laid_out(group, tile, RowLayout::packed, sampling));
  for (const auto& tiling : layouts) {
    // Long code falls out of the host's caches.
    if (on_expansion) on_expansion(tiling->expanded_ops() * (tiling->expanded_ops() > 512 ? 2 : 1), tiling.get());
  }
  std::erase_if(layouts, [&](const auto& tiling) { return !tiling->fits(group->schedule.buffers.value_or(1)); });
  return layouts;
} catch (const TooManyLoads&) {
  if (on_expansion) on_expansion(sampling.most_loads, nullptr);
  return {};
}

bool is_far_too_large(const Group& group, const Shape& tile) {
  return volume(group.full_tile(tile)) > (1 << 18) && group.tile_bytes(tile) > group.machine.ub_bytes();
}

std::shared_ptr<const Tiling> illegal_layout(const std::shared_ptr<const Group>& group, const Shape& tile) {
  const Machine& machine = group->machine;
  const int buffers = group->schedule.buffers.value_or(1);
  std::string needed = "at least " + grouped(group->tile_bytes(tile));
  if (!is_far_too_large(*group, tile)) {
    for (const RowLayout layout : {RowLayout::on_blocks, RowLayout::packed, RowLayout::as_written}) {
      auto tiling = laid_out(group, tile, layout);
      if (tiling->ub_bytes(buffers) <= machine.ub_bytes()) return tiling;
      needed = grouped(tiling->ub_bytes(buffers));
    }
  }
  throw Error(group->tile_key, fmt::format("tile {} of {} needs {} bytes of UB with {}, but {} has {}. {}",
                                           to_string(group->full_tile(tile)), quote(group->root().name), needed,
                                           counted(buffers, "buffer"), shortened(machine.name()),
                                           grouped(machine.ub_bytes()), remedy(group, tile)));
}

}  // namespace tilelab::internal
