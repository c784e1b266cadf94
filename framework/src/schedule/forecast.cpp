// Guesses, without expanding a tile, how fast the tile's best schedule could be.
#include "schedule/forecast.hpp"

#include <limits>

#include "schedule/bound.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// A tile that can't gain this much isn't worth expanding.
constexpr double worthwhile_gain = 1.003;
/// Buffers don't grow quite in step with the tile.
constexpr double ub_doubt = 1.03;

/// Calls `visit(tensor, map)` with how each load and store follows the tile, where the operator says.
template <typename Visit>
void for_each_access(const Group& group, const Visit& visit) {
  for (const Member& member : group.members) {
    const Node& node = *member.node;
    if (member.store) visit(member.tensor, *member.store);
    for (std::size_t input = 0; input < node.operation->access.size(); ++input) {
      const auto loaded = std::ranges::find(group.inputs, node.inputs[input], &Group::Input::node);
      if (loaded != group.inputs.end()) visit(loaded->tensor, member.uses[0].then(node.input_map(input)));
    }
  }
}

/// The axes of the tile that shape its code: all but those along which it only has more rows.
AxisSet row_axes_of(const Group& group) {
  // Shorter rows are joined to fill the vector unit's repeats.
  constexpr int64_t long_row = 64;
  const TensorType& space = group.root().space_type();
  AxisSet axes = group.reduced();
  const auto add = [&](const TensorType& type, const IndexMap& map) {
    const bool is_large = volume(type.shape()) >= volume(space.shape()) / 8;
    int64_t row = 1;
    for (int axis = type.rank() - 1; axis >= 0; row *= type.shape()[axis--]) {
      const bool is_in_blocks = type.layout() == Layout::tile && axis >= type.rank() - 2;
      if (map.axes[axis] != IndexMap::fixed && (!map.exact[axis] || is_in_blocks || (is_large && row < long_row)))
        axes.set(map.axes[axis]);
    }
  };
  add(space, tile_map(space.shape()));
  for_each_access(group, [&](int tensor, const IndexMap& map) { add(group.type_of(tensor), map); });
  return axes;
}

}  // namespace

Forecast::Forecast(const Group& group, const Setting& setting) : group_(group), setting_(setting) {}

void Forecast::find_streams(const Tiling& tiling) {
  const MachineModel& machine = group_.machine.model();
  const L2Hits residency = setting_.l2.residency(tiling.traffic());
  memory_ =
      memory_share(machine, 1, tiling.traffic(), overall_hits(machine, tiling.traffic(), residency, Unit::vector));
  std::map<int, IndexMap> exact;
  for_each_access(group_, [&](int tensor, const IndexMap& map) {
    if (map.is_exact() && !group_.root().operation->in_place) exact.emplace(tensor, map);
  });
  for (const TensorTraffic& traffic : tiling.traffic()) {
    const int64_t bytes = traffic.written > 0 ? traffic.written : traffic.first_reads;
    if (bytes == 0) continue;
    const TensorType type = group_.type_of(traffic.tensor);
    const Pipe pipe = traffic.written > 0 ? store_pipe() : load_pipe();
    const auto map = exact.find(traffic.tensor);
    streams_.push_back({type, Storage(type), map == exact.end() ? std::nullopt : std::optional(map->second),
                        Transfer{.pipe = pipe, .l2_hit = residency.of(traffic.tensor, pipe.flow())}, bytes});
  }
}

std::vector<int64_t> Forecast::rows_of(const Shape& tile) const {
  std::vector<int64_t> extents;
  for (int axis = 0; axis < tile.rank(); ++axis) {
    if (row_axes_[axis]) extents.push_back(tile[axis]);
  }
  return extents;
}

std::span<const Forecast::Kin> Forecast::kin_of(const Shape& tile) const {
  const auto found = kin_.find(rows_of(group_.full_tile(tile)));
  return found == kin_.end() ? std::span<const Kin>() : found->second;
}

void Forecast::learn(const Tiling& tiling) {
  if (!memory_) {
    find_streams(tiling);
    row_axes_ = row_axes_of(group_);
  }
  const TileGrid& grid = tiling.grid();
  Kin kin{grid.tile(), grid.tiles()};
  for (const LogicalBuffer& buffer : tiling.buffers()) {
    const bool grows = buffer.role != BufferRole::resident && buffer.role != BufferRole::accumulator;
    kin.ub_bytes += grows ? real(buffer.bytes) : 0;
  }
  KernelLoops{.tree = tiling.tree()}.for_each_class([&](const TileClass& tiles) {
    for (const MicroOp& op : tiles.code->ops) {
      if (!tiles.is_tile || op.tensor >= 0) continue;
      const Cost cost = vector_cost(group_.machine.model(), op);
      kin.startup += cost[Cause::startup] * share(real(tiles.count), real(grid.tiles()));
      kin.work += (cost.cycles - cost[Cause::startup]) * real(tiles.count);
    }
  });
  kin_[rows_of(grid.tile())].push_back(kin);
}

void Forecast::add_transfers(const Stream& stream, const TileGrid& grid, Demand& demand) const {
  const MachineModel& machine = group_.machine.model();
  Transfer transfer = stream.transfer;
  // At best, each tile moves its share in one burst of whole lines.
  const auto line = static_cast<int64_t>(machine.line_bytes.value);
  transfer.bursts = {1, round_up(ceil_div(stream.bytes, grid.tiles()), line)};
  TileClass tiles;
  MovingAddress address;
  if (stream.map && stream.storage.is_linear()) {
    const Box box = stream.map->box(Box::whole(grid.tile()), stream.type.shape());
    transfer.bursts = stream.storage.bursts(box, dense_strides(box.shape));
    for (int axis = 0; axis < box.rank(); ++axis) {
      const auto follows = static_cast<int>(stream.map->axes[axis]);
      if (follows == IndexMap::fixed) continue;
      tiles.step[follows] = grid.tile()[follows];
      tiles.reach[follows] = (grid.counts()[follows] - 1) * grid.tile()[follows];
    }
    address = {stream.storage, box, offset_map_of(*stream.map)};
  }
  const LeastCost cost = least_transfer_cost(machine, transfer, address, tiles, *memory_, Unit::vector);
  const double count = real(stream.bytes) / real(transfer.bursts.count * transfer.bursts.length);
  const bool loads = transfer.pipe.flow() == Flow::load;
  demand.memory += count * cost.memory;
  (loads ? demand.loads : demand.stores) += count * cost.mean;
  (loads ? demand.load_latency : demand.store_latency) = cost.latency;
}

/// With few tiles per core, a single micro-op can decide the race, and kin can't predict that.
bool Forecast::is_long(const Demand& demand) const { return demand.tiles > 2 * int64_t{group_.most_cores()}; }

Forecast::Demand Forecast::demand_of(const Shape& tile) const {
  const TileGrid grid(group_.root().space(), group_.full_tile(tile), {});
  const int64_t elements = volume(grid.tile());
  Demand demand{.tiles = grid.tiles(), .is_even = real(elements) * real(grid.tiles()) == real(volume(grid.space()))};
  for (const Stream& stream : streams_) add_transfers(stream, grid, demand);
  const std::span<const Kin> all_kin = kin_of(tile);
  if (all_kin.empty()) return demand;
  double ub_bytes = infinity;
  demand.vector = infinity;
  for (const Kin& kin : all_kin) {
    const double growth = real(elements) / real(volume(kin.tile));
    ub_bytes = std::min(ub_bytes, kin.ub_bytes * growth);
    demand.vector = std::min(demand.vector, kin.work + (is_long(demand) ? kin.startup * real(demand.tiles) : 0));
  }
  demand.fits = ub_bytes <= ub_doubt * real(group_.machine.model().usable_ub());
  return demand;
}

double Forecast::cycles(const Demand& demand) const {
  if (!demand.fits) return infinity;
  const MachineModel& machine = group_.machine.model();
  const double first_core = launch_cost(machine, 1).cycles;
  const double further_core = launch_cost(machine, 2).cycles - first_core;
  const double tiles = real(demand.tiles);
  const double pace = std::max({demand.loads, demand.vector, demand.stores}) / tiles;
  const double one_tile =
      (demand.loads + demand.vector + demand.stores) / tiles + demand.load_latency + demand.store_latency;
  double least = infinity;
  for (int cores = 1; cores <= std::min<int64_t>(group_.most_cores(), demand.tiles); ++cores) {
    // The short tiles of an uneven grid may lighten the last round.
    const double rounds = std::max(tiles / cores, std::ceil(tiles / cores) - (demand.is_even ? 0 : 0.5));
    least = std::min(least, further_core * (cores - 1) + std::max(demand.memory, one_tile + (rounds - 1) * pace));
  }
  return first_core + least;
}

bool Forecast::may_beat(const Shape& tile, int64_t rival) const {
  if (!memory_) return true;
  const Shape full = group_.full_tile(tile);
  const Demand own = demand_of(tile);
  const double gained = worthwhile_gain * cycles(own);
  const auto is_as_good = [&](const Kin& kin) {
    return kin.tile != full && volume(kin.tile) == volume(full) && kin.tiles == own.tiles && cycles(kin.tile) <= gained;
  };
  return gained < real(rival) && !(is_long(own) && std::ranges::any_of(kin_of(tile), is_as_good));
}

}  // namespace tilelab::internal
