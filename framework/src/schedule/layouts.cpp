// Lays a tile out with its rows on blocks and, where that differs, packed, and keeps the cheaper.
#include "schedule/layouts.hpp"

#include <algorithm>

#include "schedule/estimate.hpp"

namespace tilelab::internal {
namespace {

/// The busiest pipe sets the pace, and the others count a little, since they never overlap it fully.
double pipe_load(const Tiling& tiling, const Program& program) {
  const Workload work = likely_workload(tiling, program);
  return std::ranges::max(work.sum.cycles) + work.sum.total() / 4;
}

/// None for a tile with more loads than `sampling` allows.
std::vector<std::shared_ptr<const Tiling>> both_layouts(const std::shared_ptr<const Group>& group, const Shape& tile,
                                                        const Sampling& sampling) try {
  const auto laid_out = [&](RowLayout layout) {
    return std::make_shared<const Tiling>(group, tile, Tiling::Options{.layout = layout, .sampling = sampling});
  };
  std::vector tilings = {laid_out(RowLayout::on_blocks)};
  if (tilings[0]->has_gaps()) tilings.push_back(laid_out(RowLayout::packed));
  return tilings;
} catch (const TooManyLoads&) {
  return {};
}

}  // namespace

Sampling sampling_of(const Group& group, int64_t tiles) {
  // Irregular tiles differ as if at random, so a sample tells their mean. Classes between cuts give some cores more to
  // do than others, which only the classes themselves tell.
  Sampling sampling =
      group.is_irregular() ? Sampling{tiles, tiles, 32 * tiles} : Sampling{16 * tiles, 2 * tiles, 256 * tiles};
  if (group.schedule.tile.empty()) {
    // A tile with hundreds of loads is slow to expand, and gains nothing on the chip over one of half its size.
    sampling.most_loads = 256;
    for (const Member& member : group.members) sampling.most_loads += 4 * std::ssize(member.node->inputs);
  }
  return sampling;
}

std::vector<LaidOut> legal_layouts(const std::shared_ptr<const Group>& group, const Program& program, const Shape& tile,
                                   const Sampling& sampling, int64_t* expanded_ops) {
  std::vector<std::shared_ptr<const Tiling>> tilings = both_layouts(group, tile, sampling);
  if (expanded_ops != nullptr) {
    if (tilings.empty()) *expanded_ops += sampling.most_loads;
    // Long code falls out of the host's caches.
    for (const auto& tiling : tilings) *expanded_ops += tiling->expanded_ops() * (tiling->expanded_ops() > 512 ? 2 : 1);
  }
  std::erase_if(tilings, [](const auto& tiling) { return !tiling->fits(1); });
  if (tilings.size() == 2 && pipe_load(*tilings[1], program) < pipe_load(*tilings[0], program))
    std::swap(tilings[0], tilings[1]);

  std::vector<LaidOut> layouts;
  int buffers = 1;
  for (const auto& tiling : tilings) {
    const int least = buffers;
    while (buffers <= max_buffers && tiling->fits(buffers)) ++buffers;
    if (buffers > least) layouts.push_back({tiling, least, buffers - 1});
  }
  return layouts;
}

}  // namespace tilelab::internal
