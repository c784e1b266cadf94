// Predicts a schedule's cycles from its tile classes, without timing it. docs/tuning.md works an example.
//
// The busiest core runs n tiles, each a load, vector work and a store. The first passes through all three, and each
// further one adds a period: the slowest of the pipes, of the shared memory, and of the buffers. A buffer is taken from
// the start of its load until the vector work is done, or from then until its store has landed, and with b buffers such
// a span covers b tiles.
#include "schedule/estimate.hpp"

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

using PerTile = Workload::PerTile;
using enum Pipe;

constexpr std::array tile_figures = {&PerTile::cycles, &PerTile::transfers, &PerTile::bytes, &PerTile::main_bytes};

void add_scaled(PerTile& sum, const PerTile& tile, double times) {
  for (const auto figures : tile_figures) {
    for (const Pipe pipe : all_pipes) (sum.*figures)[pipe] += (tile.*figures)[pipe] * times;
  }
}

/// At most one load, then vector work that each needs the one before it, then one store.
bool is_chain(const std::vector<MicroOp>& ops) {
  for (std::size_t index = 1; index < ops.size(); ++index) {
    const int made = ops[index - 1].dst.buffer;
    bool reads_it = false;
    for_each_source(ops[index], [&](const View& view) { reads_it = reads_it || view.buffer == made; });
    if (!reads_it) return false;
  }
  return true;
}

class WorkloadBuilder {
 public:
  WorkloadBuilder(const Tiling& tiling, const Program& program, const L2Hits& hits, Assumption assumption)
      : grid_(tiling.grid()),
        buffers_(tiling.buffers()),
        program_(program),
        machine_(program.machine.model()),
        hits_(hits),
        assumption_(assumption) {
    work_.least.fill(std::numeric_limits<double>::max());
  }

  void add(const TileClass& tiles) {
    PerTile tile;
    for (int index = tiles.first_op; index < tiles.end_op; ++index) {
      const MicroOp& op = tiles.code->ops[index];
      const Pipe pipe = info(op.opcode).pipe;
      if (op.opcode == Opcode::COPY_OUT && buffers_[op.a.buffer].role == BufferRole::in)
        work_.stores_what_it_loads = true;
      const double cycles = !is_transfer(pipe) ? vector_cost(machine_, op).cycles : add_transfer(tiles, index, tile);
      tile.cycles[pipe] += real(whole_cycles(cycles));
    }
    // The prologue runs once on each core, which is too little to count.
    if (tiles.end_op <= tiles.code->prologue_end) return;
    add_scaled(work_.sum, tile, real(tiles.count));
    work_.most_ops = std::max(work_.most_ops, std::ssize(tiles.code->ops));
    work_.chained = work_.chained && is_chain(tiles.code->ops);
    const bool is_body = tiles.first_op <= tiles.code->body_begin && tiles.end_op >= tiles.code->body_end;
    if (!is_body) return add_scaled(ends_, tile, real(tiles.count) / real(grid_.tiles()));
    work_.paced += std::ranges::max(tile.cycles) * real(tiles.count);
    work_.phase = std::max(work_.phase, streak_of(tiles, 1));
    for (const Pipe pipe : all_pipes) {
      work_.least[pipe] = std::min(work_.least[pipe], tile.cycles[pipe]);
      for (const auto figures : tile_figures)
        (work_.heaviest.*figures)[pipe] = std::max((work_.heaviest.*figures)[pipe], (tile.*figures)[pipe]);
    }
    if (tile.total() > work_.longest) {
      work_.longest = tile.total();
      work_.streak = streak_of(tiles, 0);
    }
  }

  Workload finish() {
    add_scaled(work_.heaviest, ends_, 1);
    return work_;
  }

 private:
  double add_transfer(const TileClass& tiles, int index, PerTile& tile) {
    const MicroOp& op = tiles.code->ops[index];
    const Pipe pipe = info(op.opcode).pipe;
    const Storage storage(program_.tensors[op.tensor].type);
    Bursts bursts = transfer_bursts(storage, op, op.box);
    // The class's other tiles lie one step further on some axis, which may change their alignment and their bursts.
    int64_t addresses = storage.address(op.box.origin);
    bool bursts_vary = false;
    for (int axis = 0; axis < op.box.rank(); ++axis) {
      const AxisOffset& offset = tiles.code->offset_maps[index][axis];
      const int move = offset.entry;
      if (move >= max_rank || tiles.reach[move] == 0) continue;
      const Dims next = op.box.origin.with(axis, op.box.origin[axis] + std::abs(offset.of(grid_.tile()[move])));
      addresses |= storage.address(next);
      bursts_vary = bursts_vary || storage.phase(next) != storage.phase(op.box.origin);
      if (bursts_vary && assumption_ == Assumption::likely) bursts = transfer_bursts(storage, op, {next, op.box.shape});
    }
    if (bursts_vary && assumption_ == Assumption::best_case)
      bursts = {1, volume(op.box.shape) * storage.element_size()};
    if (assumption_ == Assumption::best_case) addresses = 0;
    const Transfer transfer{pipe, bursts, alignment_of(machine_, addresses, bursts), hits_.of(op.tensor, pipe)};
    tile.transfers[pipe] += 1;
    tile.bytes[pipe] += real(moved_bytes(machine_, bursts));
    tile.main_bytes[pipe] += main_bytes(machine_, transfer);
    work_.latency[pipe] = std::max(work_.latency[pipe], latency_of(machine_, pipe, transfer.l2_hit));
    return transfer_cost(machine_, transfer).cycles;
  }

  /// How many of the class's tiles follow each other, if up to `odd` others in a row of them don't count as a break.
  double streak_of(const TileClass& tiles, int64_t odd) const {
    double streak = 1;
    for (int level = grid_.order().rank() - 1; level >= 0; --level) {
      const auto axis = static_cast<int>(grid_.order()[level]);
      const int64_t count = tiles.reach[axis] / grid_.tile()[axis] + 1;
      streak *= real(count);
      if (count + std::min(odd, count - 1) < grid_.counts()[axis]) break;
    }
    return streak;
  }

  const TileGrid& grid_;
  const std::vector<LogicalBuffer>& buffers_;
  const Program& program_;
  const MachineModel& machine_;
  const L2Hits& hits_;
  Assumption assumption_;
  Workload work_;
  PerTile ends_;  // beginning and finishing accumulators, spread over all tiles
};

/// One more launch, in which a core loads the partial results, adds them up, and stores.
double merge_cycles(const Tiling& tiling, const MachineModel& machine, int64_t parts) {
  const double bytes = real(volume(tiling.group().root().operation->result.shape()) * parts * size_of(DType::fp32));
  return launch_cost(machine, 1).cycles + machine.load.latency.value + machine.store.latency.value +
         2 * bytes * link_cycles_per_byte(machine, MTE2, 1);
}

}  // namespace

double L2Hits::of(int tensor, Pipe pipe) const {
  const auto found = std::ranges::find(entries, tensor, &Entry::tensor);
  if (found == entries.end()) return 0;
  return pipe == Pipe::MTE2 ? found->read : found->write;
}

L2Hits likely_hits(const Group& group, const Program& program) {
  const auto bytes = [&](int tensor) { return real(program.tensors[tensor].type.bytes()); };
  L2Hits hits;
  double touched = 0;
  const auto touch = [&](int tensor) {
    if (tensor < 0 || std::ranges::count(hits.entries, tensor, &L2Hits::Entry::tensor) > 0) return;
    hits.entries.push_back({tensor});
    touched += bytes(tensor);
  };
  for (const Stage& stage : group.stages) {
    touch(stage.result);
    for (const Operand& operand : stage.operands) touch(operand.tensor);
  }
  const double survival = l2_survival(program.machine.model(), touched);
  const bool warm = program.cache == Cache::warm;
  for (L2Hits::Entry& entry : hits.entries) {
    entry.read = warm || !program.tensors[program.storage_of(entry.tensor)].is_input ? survival : 0;
    entry.write =
        warm ? survival : share(l2_backlog(program.machine.model(), bytes(entry.tensor)), bytes(entry.tensor));
  }
  return hits;
}

Workload workload_of(const Tiling& tiling, const Program& program, const L2Hits& hits, Assumption assumption) {
  WorkloadBuilder builder(tiling, program, hits, assumption);
  tiling.for_each_class({}, [&](const TileClass& tiles) { builder.add(tiles); });
  return builder.finish();
}

double estimate_cycles(const Tiling& tiling, const Workload& work, const MachineModel& machine,
                       const Distribution& distribution, int buffers) {
  // The busiest core has the most tiles, and as many of the heaviest as can follow each other.
  const TileGrid& grid = tiling.grid();
  const double tiles = real(grid.most_tiles_of_a_core(distribution));
  const double heavy = std::min(work.streak, tiles) / tiles;
  PerTile tile;
  add_scaled(tile, work.heaviest, heavy);
  add_scaled(tile, work.sum, (1 - heavy) / real(grid.tiles()));

  const MemoryShare memory(machine, distribution.cores, work.sum.main_bytes[MTE2], work.sum.main_bytes[MTE3]);
  const auto shared = [&](Pipe pipe) { return memory.cost(tile.bytes[pipe], tile.main_bytes[pipe]).cycles; };
  const auto held = [&](Pipe pipe) { return std::max(tile.cycles[pipe], shared(pipe)); };
  const auto landed = [&](Pipe pipe) {
    const double last = held(pipe) / std::max(1.0, tile.transfers[pipe]);
    return held(pipe) +
           std::min(1.0, tile.transfers[pipe]) * latency_left(work.latency[pipe], last, machine.latency_overlap.value);
  };
  const double compute = tile.cycles[V];
  const double through = landed(MTE2) + compute + landed(MTE3);
  const double span = work.stores_what_it_loads ? through : compute + std::max(landed(MTE2), landed(MTE3));

  double period = std::max({held(MTE2), compute, held(MTE3), shared(MTE2) + shared(MTE3), span / buffers});
  // Buffers can't even out long stretches of tiles that need different pipes.
  const bool has_phases = work.phase > 2 * buffers || (work.least[MTE2] == 0 && tiles > 2 * max_buffers);
  if (has_phases) period = std::max(period, work.paced / real(grid.tiles()));
  // With one buffer, a load and a store run at the same time, and the memory idles during the vector work.
  if (buffers == 1) period = std::max(period, compute + shared(MTE2) + shared(MTE3));
  const double merge = distribution.parts > 1 ? merge_cycles(tiling, machine, distribution.parts) : 0;
  return launch_cost(machine, distribution.cores).cycles + through + (tiles - 1) * period + merge;
}

}  // namespace tilelab::internal
