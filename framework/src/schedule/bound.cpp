// Some core has at least the average of each pipe's work. Before that work its first tile must reach the pipe, and
// after it the last tile must drain. The memory serves all cores, and a buffer isn't used again before its transfer has
// landed.
#include "schedule/bound.hpp"

#include <cmath>

#include "isa/operands.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// An upper bound on the share of a transfer's addresses that are multiples of `alignment`.
double aligned_share(const MovingAddress& address, const TileClass& tiles, int64_t alignment) {
  int64_t common_step = alignment;
  double most = 1;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (tiles.reach[axis] == 0) continue;
    const int64_t bits = address.stride(axis, tiles.step[axis]) | alignment;
    const int64_t count = tiles.reach[axis] / tiles.step[axis] + 1;
    common_step = std::min(common_step, bits & -bits);
    most = std::min(most, real(ceil_div(count, alignment / (bits & -bits))) / real(count));
  }
  return address.at({}) % common_step == 0 ? most : 0;
}

double on_pipe(const Cost& cost, Pipe pipe, Unit unit) {
  return real(whole_cycles(shared_by_pair(cost, pipe, unit).cycles));
}

LeastCost least_cost(const Tiling& tiling, const TileClass& tiles, int index, const Program& program,
                     const L2Hits& hits, const MemoryShare& memory) {
  const MachineModel& machine = program.machine.model();
  const MicroOp& op = tiles.code->ops[index];
  const Route route = tiling.route_of(op);
  if (op.tensor < 0) {
    const LocalCost local = local_cost(machine, op, route);
    const double cycles = on_pipe(local.cost, route.pipe, tiling.unit());
    return {cycles, cycles, memory.cycles(local.l2_bytes, 0)};
  }
  const Storage storage(program.tensors[op.tensor].type);
  Transfer transfer{.pipe = route.pipe, .l2_hit = hits.of(op.tensor, route.pipe.flow())};
  if (tiles.count > 1 && !storage.has_fixed_cost(op.box, static_cast<int64_t>(machine.line_bytes.value))) {
    // Where the bursts differ from tile to tile, only their bytes are sure.
    transfer.bursts = {1, moved_elements(op) * storage.element_size()};
    LeastCost cost = least_transfer_cost(machine, transfer, {}, tiles, memory, tiling.unit());
    cost.latency = 0;
    return cost;
  }
  transfer.bursts = transfer_bursts(machine, storage, op, op.box);
  return least_transfer_cost(machine, transfer, {storage, op.box, tiles.code->offset_maps[index]}, tiles, memory,
                             tiling.unit());
}

}  // namespace

LeastCost least_transfer_cost(const MachineModel& machine, Transfer transfer, const MovingAddress& address,
                              const TileClass& tiles, const MemoryShare& memory, Unit unit) {
  const double bytes = real(moved_bytes(machine, transfer.bursts));
  LeastCost cost;
  double longest = 0;
  // From the best alignment down, each alignment prices the share of the tiles that have no better one.
  transfer.alignment = best_alignment(machine, transfer.bursts);
  for (double priced = 0; priced < 1; transfer.alignment /= 2) {
    const double aligned = aligned_share(address, tiles, transfer.alignment);
    if (aligned <= priced) continue;
    const double cycles = on_pipe(transfer_cost(machine, transfer), transfer.pipe, unit);
    if (priced == 0) cost.least = cycles;
    cost.mean += (aligned - priced) * cycles;
    cost.memory += (aligned - priced) * memory.cycles(bytes, main_bytes(machine, transfer));
    priced = aligned;
    longest = cycles;
  }
  // The longer a transfer holds its pipe, the less of its latency is left.
  cost.latency =
      latency_left(latency_of(machine, transfer.pipe, transfer.l2_hit) - 1, longest, machine.latency_overlap.value);
  return cost;
}

Bound::Bound(const Tiling& tiling, const Program& program, const L2Hits& residency)
    : tiling_(tiling), pipes_(program.machine.model().pipes.size()) {
  const L2Hits hits = overall_hits(program.machine.model(), tiling.traffic(), residency, tiling.unit());
  const MemoryShare memory = memory_share(program.machine.model(), 1, tiling.traffic(), hits);
  KernelLoops{.tree = tiling.tree()}.for_each_class([&](const TileClass& tiles) {
    // What runs once for a core or for a result depends on the cores, and is too little to count.
    if (tiles.is_tile) add(tiles, program, hits, memory);
  });
}

void Bound::add(const TileClass& tiles, const Program& program, const L2Hits& hits, const MemoryShare& memory) {
  struct Usage {
    double cycles = 0;
    double turn = 0;
    double head = unknown;
    /// Forwards: when the pipe is free. Backwards: the cycles that follow the start of its next micro-op.
    double clock = 0;
    double tail = unknown;
  };
  std::vector<Usage> usage(pipes_.size());
  std::vector<LeastCost> costs;
  std::vector<std::size_t> pipes;
  // By buffer. Forwards: when it is written. Backwards: the cycles that must follow the write.
  std::vector<double> chain(tiling_.buffers().size());
  for (int index = tiles.first_op; index < tiles.end_op; ++index) {
    const MicroOp& op = tiles.code->ops[index];
    const LeastCost& cost = costs.emplace_back(least_cost(tiling_, tiles, index, program, hits, memory));
    const std::size_t pipe = pipes.emplace_back(tiling_.route_of(op).pipe.index());
    Usage& own = usage[pipe];
    for_each_source(op, [&](const View& view) { own.clock = std::max(own.clock, chain[view.buffer]); });
    const bool takes_turns = tiling_.buffers()[main_view(op).buffer].rotates();
    if (own.head == unknown)
      std::tie(own.head, own.turn) = std::pair(own.clock, takes_turns ? cost.least + cost.latency : 0);
    own.clock += cost.least;
    own.cycles += cost.least;
    if (op.dst.exists()) chain[op.dst.buffer] = own.clock + cost.latency;
    pipes_[pipe].cycles += cost.mean * real(tiles.count);
    memory_ += cost.memory * real(tiles.count);
  }
  std::ranges::fill(chain, 0);
  for (int index = tiles.end_op - 1; index >= tiles.first_op; --index) {
    const MicroOp& op = tiles.code->ops[index];
    const LeastCost& cost = costs[index - tiles.first_op];
    Usage& own = usage[pipes[index - tiles.first_op]];
    const double after = cost.latency + (op.dst.exists() ? chain[op.dst.buffer] : 0);
    if (own.tail == unknown) std::tie(own.tail, own.clock) = std::pair(after, 0.0);
    own.clock = std::max(own.clock, after) + cost.least;
    for_each_source(op, [&](const View& view) { chain[view.buffer] = std::max(chain[view.buffer], own.clock); });
  }
  for (std::size_t pipe = 0; pipe < pipes_.size(); ++pipe) {
    PipeDemand& work = pipes_[pipe];
    work = {work.cycles, std::min(work.least, usage[pipe].cycles), std::min(work.least_turn, usage[pipe].turn),
            std::min(work.head, usage[pipe].head), std::min(work.tail, usage[pipe].tail)};
  }
}

double Bound::cycles(const Distribution& distribution, int buffers) const {
  const MachineModel& machine = tiling_.group().machine.model();
  const double tiles = real(tiling_.grid().most_tiles_of_a_core(distribution) - (distribution.parts > 1 ? 1 : 0));
  double running = memory_;
  for (const PipeDemand& work : pipes_) {
    if (work.cycles == 0) continue;
    const double busy =
        std::max({work.cycles / distribution.cores, tiles * work.least, tiles / buffers * work.least_turn});
    running = std::max(
        {running, busy, work.head + std::max(work.cycles / distribution.cores, tiles * work.least) + work.tail});
  }
  const double merge = distribution.parts > 1 ? least_kernel_cycles(machine) : 0;
  // Sums in floating point may come out a little high.
  return (launch_cost(machine, distribution.cores, tiling_.unit(), tiling_.tree()->bodies.convolves()).cycles +
          running + merge) *
         (1 - 1e-9);
}

double Bound::of_grid(const Group& group, const TileGrid& grid) {
  const MachineModel& machine = group.machine.model();
  // A buffer waits out its store's latency, unless it holds the same for every tile.
  const auto may_stay = [&](const Group::Input& input) { return input.type.bytes() <= group.machine.ub_bytes(); };
  const bool takes_turns = std::ranges::none_of(group.inputs, may_stay);
  const double wait = takes_turns ? machine.costs_of(store_pipe()).latency.value / max_buffers : 1;
  double running = real(ceil_div(grid.result_tiles(), group.machine.cores())) * wait;
  if (!group.root().operation->reduction) {
    const Storage storage(group.root().type);
    const Bursts bursts = storage.bursts(Box::whole(grid.tile()), dense_strides(grid.tile()));
    double whole_tiles = 1;
    for (int axis = 0; axis < grid.tile().rank(); ++axis) whole_tiles *= real(grid.space()[axis] / grid.tile()[axis]);
    // Across the blocks of tile layout, more bursts can cost less than fewer that end inside sectors.
    const double sure = storage.is_linear() ? 1 : 0.5;
    const Transfer store{store_pipe(), bursts, best_alignment(machine, bursts)};
    running =
        std::max(running, sure * whole_tiles / machine.cores.value * std::floor(transfer_cost(machine, store).cycles));
  }
  return launch_cost(machine, 1).cycles + running;
}

double least_kernel_cycles(const MachineModel& machine) {
  return launch_cost(machine, 1).cycles + machine.costs_of(load_pipe()).latency.value +
         machine.costs_of(store_pipe()).latency.value;
}

}  // namespace tilelab::internal
