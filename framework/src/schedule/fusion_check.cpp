// Holds a fused kernel's default schedule against a rough estimate of the same work in several kernels.
#include "schedule/fusion_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "machine/cost.hpp"
#include "schedule/default_schedule.hpp"
#include "schedule/estimate.hpp"
#include "schedule/layouts.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

bool fits_legally(const std::shared_ptr<const Group>& group, const Program& program, int64_t longest_row) {
  const Schedule& given = group->schedule;
  const Shape tile = group->full_tile(fit_tile(given.tile, group->root().space()));
  if (std::max(longest_row, group->tile_bytes(tile)) > program.machine.ub_bytes()) return false;
  // The smallest tile stands in for one that isn't given, and a larger one would make fewer tiles.
  if (!group->may_fit(tile)) return given.tile.empty();
  // The smallest tiles may fall in millions of classes.
  const Sampling sampling = given.tile.empty() ? sampling_of(*group, 24) : Sampling();
  const std::vector<LaidOut> layouts = legal_layouts(group, program, tile, sampling);
  return !layouts.empty() && layouts.back().most_buffers >= given.buffers.value_or(1);
}

/// Each op that needs rows whole ends a kernel instead, and what it reads makes a round trip through global memory.
/// Tiles are then free, so their bursts are long and all cores have work.
double separate_cycles(const Tiling& tiling, const Workload& fused) {
  const Group& group = tiling.group();
  const MachineModel& machine = group.machine.model();
  double kernels = 1;
  double main_bytes = 0;
  double again = 0;
  const auto bytes = [](const TensorType& type) { return real(volume(type.shape())) * size_of(type.dtype()); };
  for (const Member& member : group.members) {
    const Node& node = *member.node;
    if (member.store) main_bytes += bytes(node.type);
    for (std::size_t input = 0; input < node.inputs.size(); ++input)
      main_bytes += group.place_of(node.inputs[input]) < 0 ? bytes(node.input_types[input]) : 0;
    if (&node == &group.root() ||
        !(node.operation->reduction || node.operation->whole_axes.any() || node.operation->is_view))
      continue;
    ++kernels;
    again += bytes(node.input_types[0]) * (group.place_of(node.inputs[0]) >= 0 ? 2 : 1);
  }
  double fused_bytes = 0;
  for (const TensorTraffic& traffic : tiling.traffic()) fused_bytes += real(traffic.read + traffic.written);
  main_bytes = std::min(main_bytes, fused_bytes);
  // A view may ask its producers for much more than the tile, and what is loaded again is computed again.
  const auto is_view = [](const Member& member) { return member.node->operation->is_view; };
  const double needed = std::ranges::any_of(group.members, is_view) ? share(main_bytes, fused_bytes) : 1;
  const double moved = main_bytes + again;
  main_bytes += again * (1 - l2_survival(machine, moved));
  const double memory = MemoryShare(machine, 1, 1, 1).cost(moved, main_bytes).cycles;
  const double on_cores = moved * link_cycles_per_byte(machine, Pipe::MTE3, 0) + needed * fused.sum.cycles[Pipe::V];
  const double latency = latency_of(machine, Pipe::MTE2, 0) + latency_of(machine, Pipe::MTE3, 0);
  double least = std::numeric_limits<double>::max();
  for (int cores = 1; cores <= group.schedule.cores.value_or(static_cast<int>(machine.cores.value)); ++cores)
    least =
        std::min(least, kernels * (launch_cost(machine, cores).cycles + latency) + std::max(memory, on_cores / cores));
  return least;
}

bool pays(const Choice& choice, const Program& program) {
  // The program has no tensor yet for the partial results of a split reduction.
  std::optional<Tiling> unsplit;
  if (choice.tiling->partials())
    unsplit.emplace(choice.tiling->shared_group(), choice.tiling->grid().tile(),
                    Tiling::Options{.layout = choice.tiling->layout()});
  const Tiling& tiling = unsplit ? *unsplit : *choice.tiling;
  const Workload work = likely_workload(tiling, program);
  // Any other cut would have to merge them too.
  const double merge = unsplit ? least_kernel_cycles(program.machine.model()) : 0;
  // The other estimate is the hopeful one, so it must win clearly.
  constexpr double margin = 1.15;
  return estimate_cycles(tiling, work, choice.distribution(), choice.buffers) <=
         margin * (separate_cycles(tiling, work) + merge);
}

}  // namespace

std::optional<std::string> fusion_objection(const std::shared_ptr<const Group>& group, const Program& program,
                                            int64_t longest_row) {
  const Schedule& given = group->schedule;
  // Several ops may each need other axes whole.
  const int64_t row = std::max(longest_row, volume(group->full_tile(Shape::filled(group->root().space().rank(), 1))));
  if (!fits_legally(group, program, longest_row)) {
    if (!given.tile.empty()) return "with the given tile, one kernel wouldn't fit the UB";
    return row > 1 ? fmt::format("a row of {} doesn't fit the UB", counted(row, "element"))
                   : "one kernel wouldn't fit the UB";
  }
  if (longest_row == 0 || !given.tile.empty()) return std::nullopt;

  // Most kernels pay with any sensible tile, which is much quicker to find than the best.
  for (const TileSearch depth : {TileSearch::rough, TileSearch::fine}) {
    if (pays(choose_schedule(group, program, program.machine.cores(), depth), program)) return std::nullopt;
  }
  if (row == 1) return "its tiles would load the same elements many times over";
  return fmt::format("tiles that hold rows of {} whole would be slower, as they are too narrow or too few",
                     counted(row, "element"));
}

}  // namespace tilelab::internal
